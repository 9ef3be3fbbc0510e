// Suites checks that a YAML file of test cases can be read.
package main

import (
	"fmt"
	"log"
	"os"

	"github.com/goccy/go-yaml"
)

type check struct {
	Title   string
	Request struct {
		Method, Path string
		Headers      map[string]string
	}
	Status int
}

func main() {
	text, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	var checks []check
	if err := yaml.Unmarshal(text, &checks); err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(checks), "checks")
}
