// Package speed holds the benchmarks that time whole commands beside Orca's own CLI and the bare runners.
// docs/measurements.md has the command and the figures.
package speed
