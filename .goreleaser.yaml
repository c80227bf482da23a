# Archives, Debian packages and wheels, in dist/. See docs/install.md.
version: 2
project_name: ballast

builds:
  - &build
    id: linux
    main: ./cmd/ballast
    env: [CGO_ENABLED=0]
    goos: [linux]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/ballast-bandits/ballast/internal/cli.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post:
        - cmd: python3 python/backend.py dist
          env:
            - GOOS={{ .Os }}
            - GOARCH={{ .Arch }}
            - BALLAST_VERSION={{ .Version }}
            - BALLAST_BINARY={{ .Path }}
  - <<: *build
    id: others
    goos: [darwin, windows]
    skip: '{{ isEnvSet "BALLAST_LINUX_ONLY" }}'

archives:
  - files: [LICENSE, README.md, docs]
    wrap_in_directory: true
    format_overrides:
      - goos: windows
        formats: [zip]

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    description: |-
      Contextual bandits for heavy-tailed rewards
      A command line and a decision service that pick the action with the best
      mean reward.
    maintainer: The Ballast authors
    license: MIT
    section: science
    contents:
      - src: packaging/ballast.service
        dst: /usr/lib/systemd/system/ballast.service
        file_info: { mode: 0644 }
      - src: packaging/ballast.env
        dst: /etc/default/ballast
        type: config|noreplace
        file_info: { mode: 0600 } # it will hold keys
      - src: LICENSE
        dst: /usr/share/doc/ballast/copyright
        file_info: { mode: 0644 }
      - src: docs
        dst: /usr/share/doc/ballast/docs
        type: tree
    scripts:
      postinstall: packaging/postinst
      preremove: packaging/prerm
      postremove: packaging/postrm

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: dist/*.whl

changelog:
  disable: true

# The files are only built: nothing is uploaded.
release:
  disable: true
