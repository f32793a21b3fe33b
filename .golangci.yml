version: "2"
run:
  build-tags: [e2e, awsaccount]
linters:
  default: standard
  enable: [errorlint, misspell, unconvert, unparam]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
formatters:
  enable: [gofmt]
