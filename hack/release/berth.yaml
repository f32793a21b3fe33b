# GoReleaser's settings for berth and berth-controller. Run them with "make release".
version: 2
project_name: berth
dist: dist/.berth

snapshot:
  version_template: '{{ trimprefix .Env.VERSION "v" }}'

# provider.yaml has the same env and flags, so that all three programs share compiled packages.
builds:
  - id: berth
    main: ./cmd/berth
    binary: berth
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X {{ .ModulePath }}/internal/cli.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - id: berth-controller
    main: ./cmd/berth-controller
    binary: berth-controller
    targets: [linux_amd64, linux_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - id: berth
    ids: [berth]
    name_template: "{{ .Binary }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    format_overrides: [{goos: windows, formats: [zip]}]
    builds_info: &anonymous {owner: root, group: root}
    files: &licence
      - src: LICENSE
        info: {owner: root, group: root, mode: 0644, mtime: "{{ .CommitDate }}"}
  - id: berth-controller
    ids: [berth-controller]
    name_template: "{{ .Binary }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    builds_info: *anonymous
    files: *licence

checksum:
  name_template: SHA256SUMS
  extra_files: [{glob: dist/*.yaml}, {glob: dist/*.tgz}]
