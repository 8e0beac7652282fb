# Written by `tgdag init --ci gitlab`. Do not edit.
default:
  image: $TGDAG_IMAGE
comment:
  stage: .post
  when: always
  cache:
    - key: tgdag-deploy
      paths:
        - .tgdag/runs
      unprotect: true
      policy: pull
    - key: tgdag-nightly
      paths:
        - .tgdag/runs
      unprotect: true
      policy: pull
  image: $TGDAG_IMAGE
  inherit:
    default: false
  script:
    - BASE=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    - |-
      set +e; (
      set -e
      tgdag fetch --untrusted --allow "$CI_SERVER_HOST,github.com,gitlab.com,registry.opentofu.org,registry.terraform.io" --base "$BASE" || [ $? = 3 ]
      mkdir -p .tgdag; echo '<!-- tgdag review -->' > .tgdag/report.md; status=0
      runs=; [ ! -d .tgdag/runs ] || runs=.tgdag/runs
      mkdir -p .tgdag/out/plans
      tgdag review --untrusted --base "$BASE" --head HEAD --plans .tgdag/out/plans ${runs:+--durations "$runs"} --format markdown > .tgdag/part.md || status=$?
      [ -s .tgdag/part.md ] || echo 'There is no review: see the log.' > .tgdag/part.md
      cat .tgdag/part.md >> .tgdag/report.md
      [ "$status" = 0 ]
      ); failed=$?; set -e
    - '[ ! -f .tgdag/report.md ] || cat .tgdag/report.md'
    - |-
      api() { curl -fsS --header "PRIVATE-TOKEN: $TGDAG_COMMENT_TOKEN" "$@"; }
      notes="$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
      if [ -z "${TGDAG_COMMENT_TOKEN:-}" ]; then echo 'For a comment, set TGDAG_COMMENT_TOKEN.'
      else
        me=$(api "$CI_API_V4_URL/user")
        ours='first(.[] | select(.author.id == $me.id and (.body | startswith("<!-- tgdag review -->"))) | .id)'
        page=1
        while :; do
          found=$(api "$notes?sort=asc&per_page=100&page=$page")
          id=$(printf %s "$found" | jq --argjson me "$me" "$ours")
          [ -z "$id" ] && [ "$(printf %s "$found" | jq length)" -gt 0 ] || break
          page=$((page + 1))
        done
        if [ -n "$id" ]; then api --request PUT "$notes/$id" --data-urlencode body@.tgdag/report.md
        else api "$notes" --data-urlencode body@.tgdag/report.md; fi > /dev/null
      fi
    - '[ "$failed" = 0 ]'
  variables:
    GIT_DEPTH: '0'
