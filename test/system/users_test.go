package system

import (
	"strings"
	"testing"
)

// Django's own project template and admin site. The login and the form each need the CSRF token of the page before.
const djangoAdmin = `
name: admin
processes:
  - name: api
    dir: $SITE
    env: {DJANGO_SUPERUSER_PASSWORD: "correct horse & battery"}
    before:
      - |
        set -e
        [ ! -f manage.py ] || exit 0
        django-admin startproject mysite .
        /usr/bin/python3 manage.py migrate -v 0
        for name in ann bob; do /usr/bin/python3 manage.py createsuperuser --noinput --username $name --email $name@example.com; done
    command: [/usr/bin/python3, manage.py, runserver, --noreload, "${api.addr}"]
    ready: {tcp: "${api.addr}", stable: 0}
load:
  count: 4
  concurrency: 1
  users:
    count: 2
    data: users.csv
    login:
      - http: {url: "http://${api.addr}/admin/", redirects: 1}
        capture: {csrf: &token {regexp: 'csrfmiddlewaretoken" value="([^"]+)'}, action: {regexp: '<form action="([^"]*)'}}
      - http:
          url: http://${api.addr}${var.action}
          form: {csrfmiddlewaretoken: "${var.csrf}", username: "${data.user}", password: "${data.password}", next: /admin/}
          redirects: 1
          expect: {contains: "<strong>${data.user}</strong>"}
  flow:
    - http: {url: "http://${api.addr}/admin/auth/group/add/", expect: {contains: "<strong>${data.user}</strong>"}}
      capture: {csrf: *token}
    - http:
        url: http://${api.addr}/admin/auth/group/add/
        $BODY: {csrfmiddlewaretoken: "${var.csrf}", name: "équipe ${gen.uuid(group)}", permissions: [1, 2]}
        redirects: 1
        expect: {contains: "équipe ${gen.uuid(group)}</a>” was added successfully"}
`

func TestUsersWalkDjangosAdmin(t *testing.T) {
	s := newSandbox(t, "django-admin")
	scenario := func(body string) string {
		return s.write("admin.yaml", strings.NewReplacer("$SITE", s.Dir, "$BODY", body).Replace(djangoAdmin))
	}
	s.write("users.csv", "user,password\nann,correct horse & battery\nbob,correct horse & battery\n")
	// The second run meets the first one's database, where a group's name must be unique.
	s.run("run", scenario("form")).expect(0)
	s.run("run", scenario("multipart")).expect(0)
	s.write("users.csv", "user,password\nann,correct horse & battery\nbob,wrong horse\n")
	s.run("run", scenario("form")).expect(3, "the login of user 2 of 2 failed")
}
