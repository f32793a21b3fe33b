version: "2"
run:
  build-tags: [e2e, awsaccount]
linters:
  default: standard
  enable: [depguard, errorlint, forbidigo, misspell, unconvert, unparam]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    forbidigo:
      forbid:
        - {pattern: '^cloud\.(Kind|Type)[A-Z]\w*$', msg: "the engine asks for a type's traits, and never for a kind's or type's name"}
    # Imports go one way: api, cloud, the drivers and manifest, the engine, the front ends. Tests are exempt.
    # A strict rule lists all that its files may import. In a lax rule, a longer allow beats a shorter deny.
    # An entry matches as a prefix, unless it ends in $.
    depguard:
      rules:
        api:
          files: ["**/api/v1alpha1/**", "**/api/infrastructure/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/berth/berth/api/
            - golang.org/x/crypto/ssh$
            - k8s.io/apimachinery/
            - sigs.k8s.io/cluster-api/api/
        cloud:
          files: ["**/internal/cloud/*.go", "**/internal/cloud/inventory/**", "**/internal/cloud/addressing/**", "**/internal/cloud/compute/**", "**/internal/pace/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/berth/berth/api/v1alpha1$
            - github.com/berth/berth/internal/cloud$
            - github.com/berth/berth/internal/cloud/addressing$
            - golang.org/x/
            - k8s.io/apimachinery/
        drivers:
          files: ["**/internal/cloud/aws/**", "**/internal/cloud/openstack/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/berth/berth/api/v1alpha1$
            - github.com/berth/berth/internal/cloud$
            - github.com/berth/berth/internal/cloud/inventory$
            - github.com/berth/berth/internal/cloud/addressing$
            - github.com/berth/berth/internal/cloud/compute$
            - github.com/berth/berth/internal/cloud/openstack/
          deny:
            - {pkg: github.com/berth/berth/, desc: a driver imports nothing above it}
        manifest-and-audit:
          files: ["**/internal/manifest/**", "**/internal/audit/**", "**/internal/clusterapi/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/berth/berth/api/
            - github.com/berth/berth/internal/audit$
            - github.com/berth/berth/internal/cloud$
            - github.com/berth/berth/internal/cloud/inventory$
            - github.com/berth/berth/internal/manifest$
            - github.com/berth/berth/internal/pace$
          deny:
            - {pkg: github.com/berth/berth/, desc: "this package knows no driver, engine or front end"}
        engine:
          files: ["**/internal/engine/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/berth/berth/api/v1alpha1$
            - github.com/berth/berth/internal/cloud$
            - github.com/berth/berth/internal/cloud/addressing$
            - github.com/berth/berth/internal/cloud/compute$
            - github.com/berth/berth/internal/engine/
            - github.com/berth/berth/internal/pace$
            - golang.org/x/
        plan:
          files: ["**/internal/engine/plan/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/berth/berth/internal/engine/snapshot$
          deny:
            - {pkg: github.com/berth/berth/internal/engine, desc: a plan is a pure function of a snapshot}
            - {pkg: github.com/berth/berth/internal/pace, desc: a plan never waits}
            - {pkg: context, desc: a plan makes no call}
        front-ends:
          files: ["**/internal/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/berth/berth/internal/cli/
            - github.com/berth/berth/internal/controller/
          deny:
            - {pkg: github.com/berth/berth/internal/cli, desc: only cmd imports a front end}
            - {pkg: github.com/berth/berth/internal/controller, desc: only cmd imports a front end}
            - {pkg: github.com/berth/berth/internal/terraform, desc: only cmd imports a front end}
            - {pkg: github.com/berth/berth/test/, desc: the product imports no test code}
        sandbox:
          files: ["**/internal/**", "!**/internal/cli/*.go", "!**/internal/sandbox/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/berth/berth/internal/sandbox, desc: "only the CLI imports the sandbox, for its sandbox command"}
  exclusions:
    rules:
      - {linters: [forbidigo], path-except: ^internal/engine/}
      - {linters: [forbidigo], path: _test\.go$}
formatters:
  enable: [gofmt]
