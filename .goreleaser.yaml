# Build the archives into dist/ with: goreleaser release --snapshot --clean
version: 2
project_name: orca-delegate

builds:
  - &program
    id: orca-delegate
    main: ./cmd/orca-delegate
    binary: orca-delegate
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *program
    id: orca-sandbox
    main: ./cmd/orca-sandbox
    binary: orca-sandbox
    ldflags: ["-s -w"]

# Both programs share an archive, since the demo looks for orca-delegate beside orca-sandbox.
archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [README*, CHANGELOG*, LICENSE*, docs/*]

# The notes are written by hand, in CHANGELOG.md, and publishing is left to whoever hosts the project.
changelog:
  disable: true
release:
  disable: true
