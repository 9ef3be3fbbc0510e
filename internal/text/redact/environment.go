package redact

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"github.com/perfcage/perfcage/internal/text/textfile"
)

// Credentials gathers the secrets of environments and commands. The zero value is empty.
type Credentials struct {
	secrets []string
	// The names of users and databases, which a test system often takes as its passwords.
	accounts []string
}

// A longer name that is also a password was generated.
const longestAccount = 15

var account = regexp.MustCompile(`(?i)(user|username|_db|database|db_name)$`)

// Add notes values that are secrets.
func (c *Credentials) Add(secrets ...string) { c.secrets = append(c.secrets, secrets...) }

// Variable notes the secrets in one that the system is given.
func (c *Credentials) Variable(name, value string) {
	c.Add(Under(name, value)...)
	if account.MatchString(name) && !Name(name) && !strings.Contains(value, ":") && len(value) <= longestAccount {
		c.accounts = append(c.accounts, value)
	}
}

// Inherited notes those of this process's environment.
func (c *Credentials) Inherited() {
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		c.Add(Under(name, value)...)
	}
}

var (
	envFile    = regexp.MustCompile(`^(\.env(rc|[.-].+)?|.+\.env)$`)
	envExample = regexp.MustCompile(`example|sample|template|dist$`)
)

const maxEnvFile = 1 << 20

// IsEnvFile goes by the file's name.
func IsEnvFile(path string) bool { return envFile.MatchString(filepath.Base(path)) }

// EnvFilesIn notes those of the .env files in a folder.
func (c *Credentials) EnvFilesIn(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if IsEnvFile(entry.Name()) && !envExample.MatchString(entry.Name()) {
			c.EnvFile(filepath.Join(dir, entry.Name()))
		}
	}
}

// EnvFile notes those of one file. Programs differ in what they make of quotes, comments and dollar signs, so a value
// counts both as it is written and as the library reads it.
func (c *Credentials) EnvFile(path string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return
	}
	content, _, _ := textfile.Read(path, maxEnvFile) // what cannot be read here, the system cannot read either
	read := func(text string) {
		variables, _ := godotenv.Unmarshal(text)
		for name, value := range variables {
			c.Variable(name, value)
		}
	}
	read(string(content))
	for line := range strings.Lines(string(content)) {
		name, value, found := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		if found && !strings.HasPrefix(name, "#") {
			read(line) // the library gives up on a whole file for one line
			c.Variable(strings.TrimSpace(name), strings.Trim(value, ` "'`))
		}
	}
}

// Above is a folder and those above it, in which programs look for a .env file.
func Above(dir string) (dirs []string) {
	for dir, _ = filepath.Abs(dir); !slices.Contains(dirs, dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}

// Ambient is those of this process's environment, and of the .env files of its folder.
func Ambient() (c Credentials) {
	c.Inherited()
	for _, dir := range Above(".") {
		c.EnvFilesIn(dir)
	}
	return c
}

// Clone is a copy to which others can be added.
func (c Credentials) Clone() Credentials {
	return Credentials{slices.Clone(c.secrets), slices.Clone(c.accounts)}
}

// Secrets is all that were noted, but for the names of accounts.
func (c Credentials) Secrets() []string {
	return slices.DeleteFunc(slices.Clone(c.secrets), func(secret string) bool { return slices.Contains(c.accounts, secret) })
}
