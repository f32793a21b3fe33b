version: "2"
run:
  build-tags: [e2e]
linters:
  default: standard
  enable: [errorlint, misspell, unconvert, unparam]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
formatters:
  enable: [gofmt]
