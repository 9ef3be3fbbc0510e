# Debian's Tomcat on OpenJDK, serving a file, in a closed loop.
# changes: compression lost-cache log-line no-jit
name: tomcat
limits: {cpu: 200%, memory: 512M}
x-env: &env
  CHANGE: none
  CLASSPATH: ${env.DEBIAN_ROOT:-}/usr/share/java/tomcat10-embed-core.jar:${env.DEBIAN_ROOT:-}/usr/share/java/tomcat10-annotations-api.jar:${build.dir}
build:
  - {command: "javac -d ${build.dir} Main.java", env: *env}
processes:
  - name: web
    env: *env
    # The first compiler alone, since the second would still be at work when a short round ends.
    command: exec java -XX:TieredStopAtLevel=$([ "$CHANGE" = no-jit ] && echo 0 || echo 1) -Xmx128m Main ${web.dir} ${web.port}
    ready: {http: "http://${web.addr}/page.html", stable: 0}
load:
  concurrency: 1
  warmup: 500ms
  duration: 1s
  http: {url: "http://${web.addr}/page.html", headers: {Accept-Encoding: gzip}}
