# GoReleaser's settings for the Terraform provider. Run them with "make release".
# A registry dictates every name here, and wants checksums of the provider's own, so this is a release apart.
version: 2
project_name: terraform-provider-berth
dist: dist/.provider

snapshot:
  version_template: '{{ trimprefix .Env.VERSION "v" }}'

builds:
  - id: terraform-provider-berth
    main: ./cmd/terraform-provider-berth
    binary: "{{ .ProjectName }}_v{{ .Version }}"
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [zip]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files:
      - src: LICENSE
        info: {mode: 0644, mtime: "{{ .CommitDate }}"}

checksum:
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"
  extra_files: [{glob: "dist/*_manifest.json"}]
