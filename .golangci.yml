version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    revive:
      rules:
        - name: exported
          arguments: [disableChecksOnMethods, disableStutteringCheck]
        - name: package-comments
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,testing.TB"
        - name: error-return
        - name: indent-error-flow
        - name: superfluous-else
        - name: unreachable-code
    # Imports run downward only. Tests may reach up, to drive a layer as its callers do.
    depguard:
      rules:
        unsafe:
          files: ["$all", "!**/internal/unsafecast/**"]
          deny:
            - {pkg: unsafe, desc: it belongs in internal/unsafecast}
        changelog:
          files: ["**/changelog/**", "**/internal/catalog/**", "!$test"]
          deny:
            - {pkg: streamsql/connectors}
            - {pkg: streamsql/dyntable}
            - {pkg: streamsql/parser}
            - {pkg: streamsql/planner}
            - {pkg: streamsql/internal/session}
            - {pkg: streamsql/pgwire}
        connectors:
          files: ["**/connectors/**", "!$test"]
          deny:
            - {pkg: streamsql/dyntable}
            - {pkg: streamsql/parser}
            - {pkg: streamsql/planner}
            - {pkg: streamsql/internal/session}
            - {pkg: streamsql/pgwire}
        dyntable:
          files: ["**/dyntable/**", "!$test"]
          deny:
            - {pkg: streamsql/parser}
            - {pkg: streamsql/planner}
            - {pkg: streamsql/internal/session}
            - {pkg: streamsql/pgwire}
        engine-parts:
          files: ["**/dyntable/*/**", "!$test"]
          deny:
            - {pkg: streamsql/dyntable$, desc: the engine imports its parts}
        parser:
          files: ["**/parser/**", "!$test"]
          deny:
            - {pkg: streamsql/dyntable}
            - {pkg: streamsql/planner}
            - {pkg: streamsql/internal/session}
            - {pkg: streamsql/pgwire}
        planner:
          files: ["**/planner/**", "!$test"]
          deny:
            - {pkg: streamsql/internal/session}
            - {pkg: streamsql/pgwire}
        pgwire:
          files: ["**/pgwire/**", "!$test"]
          deny:
            - {pkg: streamsql/dyntable}
            - {pkg: streamsql/parser}
            - {pkg: streamsql/planner}
            - {pkg: streamsql/internal/session}
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
