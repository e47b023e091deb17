version: "2"
linters:
  default: standard
  enable: [misspell, revive]
  settings:
    misspell:
      ignore-rules: [cancelled]
formatters:
  enable: [gofumpt]
  settings:
    gofumpt:
      module-path: orca-delegate
