version: "2"
linters:
  default: standard
  enable: [misspell, revive]
  settings:
    misspell:
      ignore-rules: [cancelled]
formatters:
  enable: [gci, gofumpt]
  settings:
    gci:
      sections: [standard, default, localmodule]
    gofumpt:
      module-path: orca-delegate
