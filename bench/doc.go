// Package bench measures the built program against its peers. docs/performance.md has the command and the figures.
package bench
