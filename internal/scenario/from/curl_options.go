package from

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"
)

// curl's options, as long or long/short. The idle ones change what curl shows or how long it
// tries, and not the request.
const (
	valueOptions = `request/X header/H data/d data-ascii data-raw data-binary data-urlencode json form/F form-string upload-file/T
		url url-query user/u oauth2-bearer cookie/b cookie-jar/c user-agent/A referer/e range/r max-redirs cacert cert/E key`
	switchOptions = `get/G head/I location/L location-trusted insecure/k http2 http2-prior-knowledge compressed`
	idleValues    = `output/o output-dir write-out/w dump-header/D max-time/m connect-timeout retry retry-delay retry-max-time
		stderr trace trace-ascii limit-rate keepalive-time`
	idleSwitches = `silent/s show-error/S verbose/v include/i show-headers fail/f fail-with-body fail-early globoff/g no-buffer/N
		progress-bar/# no-progress-meter remote-name/O remote-header-name/J create-dirs disable/q basic http1.1 path-as-is
		ipv4/4 ipv6/6 tlsv1/1 tlsv1.2 tlsv1.3 tcp-nodelay no-keepalive retry-all-errors retry-connrefused ssl-no-revoke`
)

// parseOptions returns the options by their long names, in order. A bare word is a url.
func parseOptions(args []string) (options []pair, err error) {
	flags := pflag.NewFlagSet("curl", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for option := range strings.FieldsSeq(valueOptions + " " + idleValues) {
		long, short, _ := strings.Cut(option, "/")
		flags.StringP(long, short, "", "")
	}
	for option := range strings.FieldsSeq(switchOptions + " " + idleSwitches) {
		long, short, _ := strings.Cut(option, "/")
		flags.BoolP(long, short, false, "")
	}
	err = flags.ParseAll(args, func(flag *pflag.Flag, value string) error {
		options = append(options, pair{flag.Name, value})
		return nil
	})
	// pflag's own words repeat the rest of the argument, which may be a password.
	var unknown *pflag.NotExistError
	if errors.As(err, &unknown) {
		name := "--" + unknown.GetSpecifiedName()
		if unknown.GetSpecifiedShortnames() != "" {
			name = name[1:]
		}
		return nil, fmt.Errorf("curl's option %s may change the request, and a scenario has nothing like it; remove it", name)
	}
	for _, word := range flags.Args() {
		options = append(options, pair{"url", word})
	}
	return options, err
}
