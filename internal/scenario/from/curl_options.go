package from

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// curl's options, as long or long/short, with = after those that take a value. Any other is refused.
const (
	// These shape the request. A test compares each with the real curl.
	carriedOptions = `request/X= header/H= data/d= data-ascii= data-raw= data-binary= data-urlencode= json= form/F= form-string=
		upload-file/T= url= url-query= request-target= user/u= oauth2-bearer= cookie/b= cookie-jar/c= user-agent/A= referer/e=
		range/r= continue-at/C= time-cond/z= max-redirs= cacert= cert/E= key= unix-socket= get/G head/I location/L location-trusted
		insecure/k http1.1 http2 http2-prior-knowledge compressed globoff/g path-as-is basic`
	// These change how a request travels, or how often. They are left out, with a note.
	notedOptions = `max-time/m= connect-timeout= retry= retry-delay= retry-max-time= retry-all-errors retry-connrefused limit-rate=
		ipv4/4 ipv6/6 tlsv1/1 tlsv1.2 tlsv1.3 parallel/Z`
	// These change what curl shows or saves, or ask for what a scenario does anyway.
	idleOptions = `output/o= output-dir= write-out/w= dump-header/D= stderr= trace= trace-ascii= keepalive-time= noproxy= silent/s
		show-error/S verbose/v include/i show-headers fail/f fail-with-body fail-early no-buffer/N progress-bar/# no-progress-meter
		remote-name/O remote-header-name/J create-dirs disable/q tcp-nodelay no-keepalive ssl-no-revoke`
)

// options are those of a command, by their long names and in order. A bare word is a url.
type options []pair

func (all options) values(name string) (values []string) {
	for _, o := range all {
		if o.name == name {
			values = append(values, o.value)
		}
	}
	return values
}

func (all options) has(name string) bool { return all.values(name) != nil }

func (all options) last(name string) string {
	if values := all.values(name); values != nil {
		return values[len(values)-1]
	}
	return ""
}

func (all options) only(names ...string) options {
	return slices.DeleteFunc(slices.Clone(all), func(o pair) bool { return !slices.Contains(names, o.name) })
}

func (d *draft) parseOptions(args []string) (all options, err error) {
	flags := pflag.NewFlagSet("curl", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	noted := names{}
	for _, list := range []string{carriedOptions, notedOptions, idleOptions} {
		for option := range strings.FieldsSeq(list) {
			option, takesValue := strings.CutSuffix(option, "=")
			long, short, _ := strings.Cut(option, "/")
			noted[long] = list == notedOptions
			if takesValue {
				flags.StringP(long, short, "", "")
			} else {
				flags.BoolP(long, short, false, "")
			}
		}
	}
	urls := 0
	takeURLs := func() {
		for ; urls < flags.NArg(); urls++ {
			all = append(all, pair{"url", flags.Arg(urls)})
		}
	}
	err = flags.ParseAll(args, func(flag *pflag.Flag, value string) error {
		takeURLs()
		if noted[flag.Name] {
			d.notef("curl's option --%s is left out; the request is the same without it.", flag.Name)
		}
		all = append(all, pair{flag.Name, value})
		return nil
	})
	takeURLs()
	// pflag's own words repeat the rest of the argument, which may be a password.
	var unknown *pflag.NotExistError
	if errors.As(err, &unknown) {
		name := "--" + unknown.GetSpecifiedName()
		if unknown.GetSpecifiedShortnames() != "" {
			name = name[1:]
		}
		return nil, fmt.Errorf("curl's option %s may change the request, and a scenario has nothing like it; remove it", name)
	}
	return all, err
}
