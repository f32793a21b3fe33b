// Package bench measures what Berth adds to the cloud's own time, and how its cost grows.
// Its benchmarks run the real binary. Its tests count calls and virtual time, so no machine can make them fail.
package bench
