// Columns prints its arguments in a padded column, each with its width.
package main

import (
	"fmt"
	"os"

	"github.com/mattn/go-runewidth"
)

func main() {
	for _, word := range os.Args[1:] {
		fmt.Println(runewidth.FillRight(word, 16), runewidth.StringWidth(word))
	}
}
