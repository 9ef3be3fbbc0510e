package promises

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestYAMLKeysAreStillAccepted(t *testing.T) {
	eachRelease(t, "keys", func(t *testing.T, r release) {
		s := newShell(t, r)
		writeCertificate(s)
		files, _ := filepath.Glob(r.path("keys/*.yaml"))
		if len(files) == 0 {
			t.Fatal("there are no files")
		}
		for _, file := range files {
			expectKept(t, refusedKeys(s, filepath.Base(file), r.upgraded(t, "keys/"+filepath.Base(file))))
		}
	})
}

func TestYAMLKeysGuardCanFail(t *testing.T) {
	s := newShell(t, firstRelease)
	writeCertificate(s)
	for _, c := range []struct{ file, key, gone string }{
		{"run-http.yaml", "stop_grace:", "stop_patience"},
		{"run-mix.yaml", "weight:", "portion"},
		{"budget.yaml", "per_test:", "each_test"},
	} {
		content := replaced(t, firstRelease.upgraded(t, "keys/"+c.file), c.key, c.gone+":")
		expectBroken(t, refusedKeys(s, c.file, content), c.gone)
	}
	expectBroken(t, refusedKeys(s, "version.yaml", ""), "was not read")
}

// refusedKeys gives a file to the command that its name starts with. It adds one mistake, so that
// nothing starts. Every mistake is reported at once, so that one must be all that the command says.
func refusedKeys(s *shell, name, content string) (broken []string) {
	const mistake = "never_a_key"
	command, _, _ := strings.Cut(strings.TrimSuffix(name, ".yaml"), "-")
	writeFile(s.t, filepath.Join(s.dir, "keys", name), content+mistake+": 1\n")
	got := s.run("perfcage " + command + " keys/" + name)
	if got.code != 2 || !strings.Contains(got.stderr, mistake) {
		return []string{fmt.Sprintf("%s was not read; exit %d:\n%s", name, got.code, got.output())}
	}
	for line := range strings.Lines(got.stderr) {
		if !strings.Contains(line, mistake) {
			broken = append(broken, strings.TrimSpace(line))
		}
	}
	return broken
}

// writeCertificate makes the files that the keys under tls name, so that no private key is stored.
func writeCertificate(s *shell) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	must(s.t, err)
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
	must(s.t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(s.t, err)
	for name, block := range map[string]*pem.Block{"cert.pem": {Type: "CERTIFICATE", Bytes: certificate}, "key.pem": {Type: "PRIVATE KEY", Bytes: key}} {
		writeFile(s.t, filepath.Join(s.dir, "keys", name), string(pem.EncodeToMemory(block)))
	}
}
