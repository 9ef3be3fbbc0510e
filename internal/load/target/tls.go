package target

import (
	"crypto/tls"
	"crypto/x509"
	"net"

	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/text/textfile"
)

const maxPEMFile = 8 << 20

// tlsConfig returns the same config for equal descriptions, so that they share connections.
func (b *builder) tlsConfig(path string, spec schema.TLS) *tls.Config {
	if config, ok := b.tls[spec]; ok {
		return config
	}
	config := &tls.Config{InsecureSkipVerify: spec.Insecure}
	config.ServerName, _ = b.setting(path+".server_name", spec.ServerName)
	if spec.Insecure && spec.CA != "" {
		b.problems.Add(path+".insecure", "accepts any certificate, so ca would be ignored; keep one of them")
	}
	if pem := b.pem(path+".ca", spec.CA); pem != nil {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			b.problems.Add(path+".ca", "%s holds no PEM certificate", spec.CA)
		}
	}
	if (spec.Cert == "") != (spec.Key == "") {
		b.problems.Add(path, "a client certificate needs both cert and key")
	}
	if cert, key := b.pem(path+".cert", spec.Cert), b.pem(path+".key", spec.Key); cert != nil && key != nil {
		pair, err := tls.X509KeyPair(cert, key)
		if err != nil {
			b.problems.Check(path+".cert", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if b.tls == nil {
		b.tls = map[schema.TLS]*tls.Config{}
	}
	b.tls[spec] = config
	return config
}

// pem returns nil if there is nothing to read or the file cannot be read.
func (b *builder) pem(path, source string) []byte {
	name, ok := b.file(path, source)
	if !ok {
		return nil
	}
	content, _, err := textfile.Read(name, maxPEMFile) // only ASCII counts in PEM, so nothing can be garbled
	if err != nil {
		b.problems.Check(path, err)
	}
	return content
}

// clientTLS returns the config for one connection, or nil for plain text.
func (e endpoint) clientTLS(protocol string) *tls.Config {
	if e.tls == nil {
		return nil
	}
	config := e.tls.Clone()
	config.NextProtos = []string{protocol}
	if config.ServerName == "" {
		config.ServerName, _, _ = net.SplitHostPort(e.HostPort)
	}
	return config
}
