# Fails a merge request that makes the scenario slower than its base. Include this file, and write a job that extends .perfcage.
# The job's image needs bash, git, curl and what builds your system; and Go, unless PERFCAGE_VERSION is a release's tag.
# A cap needs a privileged container, or a shell runner under systemd.
.perfcage:
  variables:
    PERFCAGE_SCENARIO: perfcage.yaml
    PERFCAGE_REPOSITORY: https://github.com/perfcage/perfcage
    PERFCAGE_VERSION: main # pin a release's tag or a commit
    PERFCAGE_SUDO: "false" # whether sudo may change a shell runner's kernel settings, and run a gate that needs root
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  script:
    - perfcage_source=$(mktemp -d)
    - git init -q "$perfcage_source"
    - git -C "$perfcage_source" fetch -q --depth=1 "$PERFCAGE_REPOSITORY" "$PERFCAGE_VERSION"
    - git -C "$perfcage_source" checkout -q FETCH_HEAD
    - status=0; "$perfcage_source/deploy/action/gitlab" || status=$?; rm -rf "$perfcage_source"; exit "$status"
  cache:
    key: perfcage
    paths: [.perfcage/cache]
    when: always
  artifacts:
    when: always
    expire_in: 14 days
    expose_as: perfcage
    paths: [.perfcage/reports/]
    reports:
      junit: .perfcage/reports/junit.xml
