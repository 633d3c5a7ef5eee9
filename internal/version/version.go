// Package version names the release.
package version

// Number is the same in the commands, the extension and the archives.
const Number = "0.1.0"
