// Command thresher-extension is the DuckDB extension, once built with -buildmode=c-shared and
// given its footer. `task build` does both.
package main

import _ "github.com/thresher-sql/thresher/sqlfuncs"

func main() {}
