version: "3"

vars:
  PYTHON: "{{.ROOT_DIR}}/.tools/python/bin"
  SPARK: "{{.ROOT_DIR}}/.tools/spark"
  TESTS: "{{.ROOT_DIR}}/pipelines/python/tests"

tasks:
  build:
    desc: Build the command, the plugin and the DuckDB extension into bin/
    cmds:
      - go build -o bin/thresher ./cmd/thresher
      - CGO_ENABLED=0 go build -o bin/thresher-plugin ./cmd/thresher-plugin
      - go build -buildmode=c-shared -o bin/thresher.so ./cmd/thresher-extension
      - go run ./cmd/thresher-extension/footer >> bin/thresher.so
      - mv bin/thresher.so bin/thresher.duckdb_extension

  test:
    desc: Run the Go tests. Those that need a tool from .ci/tools are skipped without it
    cmds:
      - go test -count=1 ./...

  test-race:
    desc: Run the concurrent packages' tests with the race detector
    cmds:
      - go test -count=1 -race ./internal/core/... ./eval/... ./arrowio/... ./internal/parallel/... ./plugin/... ./sqlfuncs/embedded/... ./sqlfuncs/sqlsource/...

  wheel:
    desc: Build the Python package for this platform into dist/
    cmds:
      - mkdir -p dist && cd pipelines/python && python3 -B -c 'import build_backend; print(build_backend.build_wheel("../../dist"))'

  install-wheel:
    internal: true
    run: once
    cmds:
      - .ci/tools python
      - rm -rf .tools/site
      - '"{{.PYTHON}}/python" -m pip install --quiet --root-user-action ignore --no-index --no-deps --target .tools/site ./pipelines/python'

  test-python:
    desc: Install the wheel and test it
    deps: [install-wheel]
    cmds:
      - cd .tools/site && "{{.PYTHON}}/python" -m pytest -q -p no:cacheprovider {{.TESTS}} --ignore {{.TESTS}}/test_spark.py {{.CLI_ARGS}}

  test-spark:
    desc: Install the wheel and test thresher_spark on a local cluster
    deps: [build, install-wheel]
    cmds:
      - .ci/tools spark
      - cd .tools/site && PATH="{{.ROOT_DIR}}/bin:{{.SPARK}}/bin:$PATH" JAVA_HOME="{{.SPARK}}/lib/jvm" python -m pytest -q -p no:cacheprovider {{.TESTS}}/test_spark.py

  lint:
    desc: Run every linter
    cmds:
      - .ci/tools go python spark
      - go vet ./...
      - GOARCH=arm64 CGO_ENABLED=0 go vet ./eval/... ./internal/kernel/... ./cmd/thresher-plugin
      - .tools/bin/golangci-lint run ./...
      - cd examples/host && go vet ./... && ../../.tools/bin/golangci-lint run ./...
      - "{{.PYTHON}}/ruff check . && {{.PYTHON}}/ruff format --check ."
      - "{{.PYTHON}}/mypy --strict --allow-untyped-calls --ignore-missing-imports --python-executable {{.SPARK}}/bin/python pipelines/python/thresher_spark"
      - "{{.PYTHON}}/mypy --strict --allow-untyped-calls --ignore-missing-imports cmd/bench pipelines/python/thresher pipelines/python/build_backend.py"

  bench:
    desc: Time Thresher beside its peers. Arguments after -- choose parts, as in task bench -- shapes
    deps: [build, install-wheel]
    cmds:
      - .ci/tools python duckdb time
      - "{{.PYTHON}}/python cmd/bench/bench.py {{.CLI_ARGS}}"

  generate:
    desc: Regenerate the assembly, the protocol code (needs protoc and its Go plugins) and the reference pages
    cmds:
      - go generate ./...
      - THRESHER_UPDATE_DOCS=1 go test ./internal/core ./eval/... ./pipelines/python

  dist:
    desc: Build an archive of the programs and the extension, with checksums, into dist/
    deps: [build]
    vars:
      VERSION: { sh: "cut -s -d '\"' -f 2 internal/version/version.go" }
      NAME: "thresher-{{.VERSION}}-{{OS}}-{{ARCH}}"
      OUT: '{{.OUT | default "dist"}}'
    dir: "{{.ROOT_DIR}}"
    cmds:
      - rm -rf "{{.OUT}}/{{.NAME}}" && mkdir -p "{{.OUT}}/{{.NAME}}/bin" "{{.OUT}}/{{.NAME}}/examples"
      - cp bin/thresher bin/thresher-plugin bin/thresher.duckdb_extension "{{.OUT}}/{{.NAME}}/bin"
      - cp -r README.md CHANGELOG.md docs "{{.OUT}}/{{.NAME}}" && cp examples/predictions.csv examples/pipeline.yaml "{{.OUT}}/{{.NAME}}/examples"
      - cd "{{.OUT}}/{{.NAME}}" && shasum -a 256 bin/* > SHA256SUMS
      - cd "{{.OUT}}" && tar -czf "{{.NAME}}.tar.gz" "{{.NAME}}" && rm -r "{{.NAME}}" && shasum -a 256 "{{.NAME}}.tar.gz" > "{{.NAME}}.tar.gz.sha256"
