"""Builds, times and compares the benchmark's programs. bench/run.sh starts it."""
