# Written by `tgdag init --ci gitlab`. Do not edit.
tgdag-review:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  needs: []
  artifacts:
    paths:
      - .tgdag/units.yml
    expire_in: 1 week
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
      tgdag review --untrusted --base "$BASE" --head HEAD ${runs:+--durations "$runs"} --format markdown > .tgdag/part.md || status=$?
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
    - |-
      tgdag fetch --catalogs ${BASE:+--base "$BASE"} || [ $? = 3 ]
      tgdag ci gitlab --as 'plan -lock=false' --unordered --keep .tgdag/out ${BASE:+--narrow "...[$BASE...HEAD]"} --max-jobs 450 --written-for 79c1035c4a88 -o .tgdag/units.yml
  variables:
    GIT_DEPTH: '0'
tgdag-plans:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  needs:
    - tgdag-review
  inherit:
    default: false
    variables: false
  trigger:
    include:
      - artifact: .tgdag/units.yml
        job: tgdag-review
      - local: .gitlab/tgdag/comment.yml
    strategy: depend
tgdag-nightly:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  needs: []
  artifacts:
    paths:
      - .tgdag/units.yml
    expire_in: 1 week
  image: $TGDAG_IMAGE
  inherit:
    default: false
  script:
    - BASE=
    - |-
      tgdag fetch --catalogs ${BASE:+--base "$BASE"} || [ $? = 3 ]
      tgdag ci gitlab --as 'plan -lock=false' --unordered --keep .tgdag/out ${BASE:+--narrow "...[$BASE...HEAD]"} --max-jobs 450 --written-for 79c1035c4a88 -o .tgdag/units.yml
  variables:
    GIT_DEPTH: '0'
tgdag-drift:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  needs:
    - tgdag-nightly
  inherit:
    default: false
    variables: false
  trigger:
    include:
      - artifact: .tgdag/units.yml
        job: tgdag-nightly
      - local: .gitlab/tgdag/drift.yml
    strategy: depend
tgdag-begin:
  rules:
    - if: $CI_PIPELINE_SOURCE != "schedule" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  needs: []
  image: $TGDAG_IMAGE
  inherit:
    default: false
  interruptible: false
  variables:
    GIT_STRATEGY: none
  script:
    - echo 'From here on, a new commit does not cancel this pipeline.'
tgdag-deploy:
  rules:
    - if: $CI_PIPELINE_SOURCE != "schedule" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  needs:
    - tgdag-begin
  resource_group: tgdag-deploy
  variables:
    TGDAG_REVIEWED: ''
    TGDAG_ALLOW: ''
    TGDAG_ALSO: ''
  inherit:
    default: false
    variables: false
  trigger:
    include:
      - local: .gitlab/tgdag/deploy.yml
    strategy: depend
tgdag-deploy-reviewed:
  rules:
    - if: $CI_PIPELINE_SOURCE != "schedule" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: manual
      allow_failure: true
  needs:
    - tgdag-begin
  resource_group: tgdag-deploy
  variables:
    TGDAG_REVIEWED: 'yes'
    TGDAG_ALLOW: ''
    TGDAG_ALSO: ''
  inherit:
    default: false
    variables: false
  trigger:
    include:
      - local: .gitlab/tgdag/deploy.yml
    strategy: depend
tgdag-deploy-reviewed-destroy:
  rules:
    - if: $CI_PIPELINE_SOURCE != "schedule" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: manual
      allow_failure: true
  needs:
    - tgdag-begin
  resource_group: tgdag-deploy
  variables:
    TGDAG_REVIEWED: 'yes'
    TGDAG_ALLOW: '*'
    TGDAG_ALSO: ''
  inherit:
    default: false
    variables: false
  trigger:
    include:
      - local: .gitlab/tgdag/deploy.yml
    strategy: depend
tgdag-deploy-all:
  rules:
    - if: $CI_PIPELINE_SOURCE != "schedule" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: manual
      allow_failure: true
  needs:
    - tgdag-begin
  resource_group: tgdag-deploy
  variables:
    TGDAG_REVIEWED: ''
    TGDAG_ALLOW: ''
    TGDAG_ALSO: ./**
  inherit:
    default: false
    variables: false
  trigger:
    include:
      - local: .gitlab/tgdag/deploy.yml
    strategy: depend
