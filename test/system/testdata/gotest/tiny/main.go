// Command tiny is the least that perf.Build can build.
package main

func main() {}
