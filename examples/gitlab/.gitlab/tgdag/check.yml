# Written by `tgdag init --ci gitlab`. Do not edit.
default:
  image: $TGDAG_IMAGE
check:
  stage: deploy
  cache:
    key: tgdag-deploy
    paths:
      - .tgdag/runs
    unprotect: true
    policy: push
  image: $TGDAG_IMAGE
  inherit:
    default: false
  script:
    - git fetch --quiet --force --prune origin '+refs/tags/*:refs/tags/*'
    - REVIEWED=${TGDAG_REVIEWED:-} ALLOW=${TGDAG_ALLOW:-} ALSO=${TGDAG_ALSO:-}
    - |-
      set +e; (
      set -e
      BASE=$(git rev-parse -q --verify 'refs/tags/deployed^{commit}' || printf %040d 0)
      holds() { git merge-base --is-ancestor "$2" "$1" 2> /dev/null; }
      TRIED=
      for commit in $(git tag --list --format='%(contents)' deploying); do
        case $commit in "$BASE" | "$(git rev-parse HEAD)") ;; *) TRIED+=" $commit" ;; esac
      done
      WANTED=${ALSO:-}
      for BASE in $BASE $TRIED; do
        NOW=HEAD
        if ! git cat-file -e "$BASE" 2> /dev/null; then BASE=$(printf %040d 0)
        elif ! holds HEAD "$BASE"; then
          NOW=$(git -c user.name=tgdag -c user.email=tgdag@example.invalid commit-tree -p "$BASE" -m now 'HEAD^{tree}')
        fi
        WANTED+=$'\n'"...[$BASE...$NOW]"
        tgdag fetch --catalogs ${BASE:+--base "$BASE"} || [ $? = 3 ]
      done
      mkdir -p .tgdag/out/logs .tgdag/out/stopped; : > .tgdag/report.md
      find .tgdag/out/stopped -name '*.md' -exec cat {} + >> .tgdag/report.md
      [ -z "$(ls .tgdag/out/logs)" ] || tgdag check --one-run .tgdag/out/logs --as apply --by-profile --narrow "$WANTED" --record .tgdag/runs --format markdown >> .tgdag/report.md || [ $? != 1 ]
      ); failed=$?; set -e
    - '[ ! -f .tgdag/report.md ] || cat .tgdag/report.md'
    - '[ "$failed" = 0 ]'
  variables:
    GIT_DEPTH: '0'
failed:
  stage: .post
  when: on_failure
  image: $TGDAG_IMAGE
  inherit:
    default: false
  script:
    - git fetch --quiet --force --prune origin '+refs/tags/*:refs/tags/*'
    - REVIEWED=${TGDAG_REVIEWED:-} ALLOW=${TGDAG_ALLOW:-} ALSO=${TGDAG_ALSO:-}
    - |-
      set +e; (
      set -e
      BASE=$(git rev-parse -q --verify 'refs/tags/deployed^{commit}' || printf %040d 0)
      holds() { git merge-base --is-ancestor "$2" "$1" 2> /dev/null; }
      TRIED=
      for commit in $(git tag --list --format='%(contents)' deploying); do
        case $commit in "$BASE" | "$(git rev-parse HEAD)") ;; *) TRIED+=" $commit" ;; esac
      done
      WANTED=${ALSO:-}
      for BASE in $BASE $TRIED; do
        NOW=HEAD
        if ! git cat-file -e "$BASE" 2> /dev/null; then BASE=$(printf %040d 0)
        elif ! holds HEAD "$BASE"; then
          NOW=$(git -c user.name=tgdag -c user.email=tgdag@example.invalid commit-tree -p "$BASE" -m now 'HEAD^{tree}')
        fi
        WANTED+=$'\n'"...[$BASE...$NOW]"
        tgdag fetch --catalogs ${BASE:+--base "$BASE"} || [ $? = 3 ]
      done
      mkdir -p .tgdag/out/logs .tgdag/out/stopped; : > .tgdag/report.md
      find .tgdag/out/stopped -name '*.md' -exec cat {} + >> .tgdag/report.md
      [ -z "$(ls .tgdag/out/logs)" ] || tgdag check --one-run .tgdag/out/logs --as apply --by-profile --narrow "$WANTED" --record .tgdag/runs --format markdown >> .tgdag/report.md || [ $? != 1 ]
      ); failed=$?; set -e
    - |-
      mkdir -p .tgdag; printf '\n**The deploy failed.** The next one runs what is left, with new plans. %s\n' "$CI_PIPELINE_URL" >> .tgdag/report.md
      ! grep -rqsE 'fail-on-|state-moved|removed' .tgdag/out/stopped || echo 'If a gate stopped what is meant, start the manual job tgdag-deploy-reviewed, or for a destroy, tgdag-deploy-reviewed-destroy.' >> .tgdag/report.md
    - '[ ! -f .tgdag/report.md ] || cat .tgdag/report.md'
  variables:
    GIT_DEPTH: '0'
deployed:
  stage: .post
  dependencies: []
  image: $TGDAG_IMAGE
  inherit:
    default: false
  script:
    - |-
      git ls-remote origin 'refs/tags/deploying^{}' | grep -q "^$(git rev-parse HEAD)" || { echo 'A later deploy has begun, or origin cannot be read.' >&2; exit 1; }
      git -c user.name=tgdag -c user.email=tgdag@example.invalid tag --force --annotate --message "$(git rev-parse HEAD)" deploying
      git push --force ${TGDAG_PUSH_URL:+--push-option=ci.skip} "${TGDAG_PUSH_URL:-origin}" HEAD:refs/tags/deployed refs/tags/deploying
  variables:
    GIT_DEPTH: '0'
