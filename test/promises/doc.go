// Package promises holds today's code to what each release promised:
//
//  1. A program that follows the release's user docs keeps working. Those are README.md and docs/, but for
//     architecture.md and benchmarks.md. What they do not show, exported or not, changes freely.
//  2. What the release stored opens, whole, and gives the same verdicts and figures.
//
// Each release has a folder in testdata/releases, and every test runs over all of them. scripts/record-release writes
// its stored/ folder, which is never regenerated: runs and studies, questions about them, and the release's answers.
//
// The rest is written by hand, and holds only what the release's user docs show and earlier folders lack:
//
//	names.go       each Go name, and each field that is shown or stands for a YAML key; it must compile
//	flags.txt      commands with their flags, which must parse
//	variables.txt  for each variable, a command on which it has an effect
//	exits.txt      commands and their exit codes
//	fields.txt     JSON fields with their types, and a command that prints them
//	keys/          scenario and budget files that use every key (*.yaml), and what the lists' commands read
//	user/          a user's Go tests and scenario files, which must pass
//
// A list whose name starts with system- needs root, cgroups or a slow build, and is checked only with
// PERFCAGE_TEST_SYSTEM=1, as are the users' files and the variables, which take long.
//
// # Breaking a promise
//
// Break the first only where users gain. Leave the release's files as they are, give the upgrade step in CHANGELOG.md,
// and add a line to the breaks.txt of each release whose test fails:
//
//	FILE | OLD => NEW # QUOTE
//	flags.txt | --whole-rounds => --in-turn # Write `--in-turn` for `--whole-rounds`
//
// The tests then read FILE with every OLD replaced by NEW, which may be empty. QUOTE is four words or more of the
// upgrade step, and CHANGELOG.md must have it above that release's heading.
//
// A stored figure may change only if it was wrong. Its line has the path that the failure names, or one above it:
//
//	stored/missed.json | .load.mean_ns # The mean no longer counts the warm-up
package promises
