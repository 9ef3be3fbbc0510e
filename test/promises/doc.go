// Package promises holds today's code to what each release promised:
//
//  1. A program written against a release, through its exported names, flags, variables, YAML keys,
//     JSON fields or exit codes, keeps working in every later one.
//  2. A run directory stored by a release opens, whole, in every later one.
//
// The tests see what a user sees: the four public packages and the built programs. Each release has
// a folder in testdata/releases, and every test runs over all of them. A folder is never regenerated.
//
// scripts/record-release writes these:
//
//	api/           the declarations of the public packages
//	commands.txt   commands and flags, from the help
//	fields.txt     the path and type of each JSON field, and the CSV columns
//	stored/        runs and studies, questions about them, and the release's answers
//
// These are written by hand. A later release needs them only for what it adds:
//
//	values.txt     a value for each flag, which must still parse
//	variables.txt  for each variable, a command on which it has an effect
//	exits.txt      commands and their exit codes
//	keys/          scenario and budget files that use every key in every place (*.yaml), and
//	               what the lists' commands read
//	user/          a user's Go tests and scenario files, which must pass
//
// A list whose name starts with system- needs root, cgroups or a slow build, and is checked only with
// PERFCAGE_TEST_SYSTEM=1, as are the users' files and the variables, which take long.
//
// A corrected wrong result is no break. To allow one, add a line to stored/corrected.txt with the
// answer, the path that the failure names, and the reason:
//
//	missed | .causes | the queue's time was counted twice
//
// One that a list or a scenario file expects is put right by a line of the release's own corrected.txt.
package promises
