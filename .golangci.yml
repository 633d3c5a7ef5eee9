version: "2"
linters:
  enable: [depguard, errorlint, lll, misspell, nilerr, revive, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    lll: { line-length: 140, tab-width: 1 }
    revive:
      rules:
        - { name: exported, arguments: [disable-checks-on-methods, disable-checks-on-variables] }
        - name: package-comments
        - name: var-naming
        - name: error-return
        - name: context-as-argument
        - name: unreachable-code
    # Imports point one way. Each rule denies this module, and allows the packages below its own.
    depguard:
      rules:
        internal:
          list-mode: lax
          files: ["**/internal/{atomicfile,cell,core,fileformat,kernel,parallel,spill,sqltext,suggest,textmap,version}/**", "!$test"]
          allow:
            - github.com/thresher-sql/thresher/internal/
          deny:
            - { pkg: github.com/thresher-sql/thresher, desc: imports point down }
            - { pkg: github.com/apache/arrow-go, desc: this package takes plain slices }
            - { pkg: github.com/duckdb, desc: the plugin and the extension link no DuckDB }
        eval:
          list-mode: lax
          files: ["**/eval/**", "!$test"]
          allow:
            - github.com/thresher-sql/thresher/internal/
          deny:
            - { pkg: github.com/thresher-sql/thresher, desc: imports point down }
            - { pkg: github.com/apache/arrow-go, desc: this package takes plain slices }
            - { pkg: github.com/duckdb, desc: the plugin and the extension link no DuckDB }
        storage:
          list-mode: lax
          files: ["**/arrowio/storage/**", "!$test"]
          allow:
            - github.com/thresher-sql/thresher/arrowio/storage$
            - github.com/thresher-sql/thresher/internal/
          deny:
            - { pkg: github.com/thresher-sql/thresher, desc: imports point down }
            - { pkg: github.com/apache/arrow-go, desc: this package takes plain slices }
            - { pkg: github.com/duckdb, desc: the plugin and the extension link no DuckDB }
        readers:
          list-mode: lax
          files: ["**/arrowio/{parquetread,ipcread,textread,predicate,join,aggregate,encode,scan,tableformat}/*.go", "!$test"]
          allow:
            - github.com/thresher-sql/thresher/arrowio/encode
            - github.com/thresher-sql/thresher/arrowio/ipcread
            - github.com/thresher-sql/thresher/arrowio/scan
            - github.com/thresher-sql/thresher/arrowio/storage
            - github.com/thresher-sql/thresher/eval
            - github.com/thresher-sql/thresher/internal/
          deny:
            - { pkg: github.com/thresher-sql/thresher, desc: imports point down }
            - { pkg: github.com/duckdb, desc: the plugin and the extension link no DuckDB }
        arrowio:
          list-mode: lax
          files: ["**/arrowio/*.go", "!$test"]
          allow:
            - github.com/thresher-sql/thresher/arrowio/
            - github.com/thresher-sql/thresher/eval
            - github.com/thresher-sql/thresher/internal/
          deny:
            - { pkg: github.com/thresher-sql/thresher, desc: imports point down }
            - { pkg: github.com/duckdb, desc: the plugin and the extension link no DuckDB }
        sqlfuncs:
          list-mode: lax
          files: ["**/sqlfuncs/*.go", "!$test"]
          allow:
            - github.com/thresher-sql/thresher/arrowio/storage$
            - github.com/thresher-sql/thresher/eval
            - github.com/thresher-sql/thresher/internal/
          deny:
            - { pkg: github.com/thresher-sql/thresher, desc: imports point down }
            - { pkg: github.com/apache/arrow-go, desc: this package takes plain slices }
            - { pkg: github.com/duckdb, desc: the plugin and the extension link no DuckDB }
        engine:
          list-mode: lax
          files: ["**/sqlfuncs/{embedded,sqlsource}/*.go", "!$test"]
          allow:
            - github.com/thresher-sql/thresher/sqlfuncs
            - github.com/thresher-sql/thresher/arrowio
            - github.com/thresher-sql/thresher/eval
            - github.com/thresher-sql/thresher/internal/
          deny:
            - { pkg: github.com/thresher-sql/thresher, desc: imports point down }
        plugin:
          list-mode: lax
          files: ["**/plugin/**", "!$test"]
          allow:
            - github.com/thresher-sql/thresher/plugin/
            - github.com/thresher-sql/thresher/arrowio
            - github.com/thresher-sql/thresher/eval
            - github.com/thresher-sql/thresher/internal/
          deny:
            - { pkg: github.com/thresher-sql/thresher, desc: imports point down }
            - { pkg: github.com/duckdb, desc: the plugin and the extension link no DuckDB }
        pipelines:
          list-mode: lax
          files: ["**/pipelines/**", "!$test"]
          allow:
            - github.com/thresher-sql/thresher/pipelines/
            - github.com/thresher-sql/thresher/plugin
            - github.com/thresher-sql/thresher/arrowio
            - github.com/thresher-sql/thresher/eval
            - github.com/thresher-sql/thresher/internal/
          deny:
            - { pkg: github.com/thresher-sql/thresher, desc: imports point down }
            - { pkg: github.com/duckdb, desc: the plugin and the extension link no DuckDB }
formatters:
  enable: [gofmt]
