# Written by `tgdag init --ci github`. Do not edit.
name: tgdag pull request
'on':
  pull_request: {}
concurrency:
  group: tgdag-${{ github.ref }}
  cancel-in-progress: true
permissions:
  contents: read
jobs:
  review:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    outputs:
      base: ${{ steps.review.outputs.base }}
    steps:
      - uses: actions/checkout@v7
        with:
          submodules: true
          fetch-depth: 0
      - uses: your-org/tgdag@v1
      - uses: actions/cache/restore@v6
        with:
          path: .tgdag/runs
          key: tgdag-runs
          restore-keys: tgdag-runs-
      - name: Review the change
        id: review
        shell: bash
        run: |
          BASE=$(git rev-parse HEAD^1); echo "base=$BASE" >> "$GITHUB_OUTPUT"
          tgdag fetch --untrusted --allow "${GITHUB_SERVER_URL#*://},github.com,gitlab.com,registry.opentofu.org,registry.terraform.io" --base "$BASE" || [ $? = 3 ]
          mkdir -p .tgdag; echo '<!-- tgdag review -->' > .tgdag/report.md; status=0
          runs=; [ ! -d .tgdag/runs ] || runs=.tgdag/runs
          tgdag review --untrusted --base "$BASE" --head HEAD ${runs:+--durations "$runs"} --format markdown > .tgdag/part.md || status=$?
          [ -s .tgdag/part.md ] || echo 'There is no review: see the log.' > .tgdag/part.md
          cat .tgdag/part.md >> .tgdag/report.md
          [ "$status" = 0 ]
      - name: Show the report
        if: ${{ !cancelled() }}
        shell: bash
        run: '[ ! -f .tgdag/report.md ] || tee -a "$GITHUB_STEP_SUMMARY" < .tgdag/report.md'
      - name: Write the comment, or bring it up to date
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository && hashFiles('.tgdag/report.md') != '' }}
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUES: repos/${{ github.repository }}/issues
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          ours='.[] | select(.user.type == "Bot" and (.body | startswith("<!-- tgdag review -->"))) | .id'
          id=$(gh api "$ISSUES/$NUMBER/comments" --paginate --jq "$ours" | tail -1)
          if [ -n "$id" ]; then gh api --silent -X PATCH "$ISSUES/comments/$id" -F body=@.tgdag/report.md
          else gh api --silent "$ISSUES/$NUMBER/comments" -F body=@.tgdag/report.md; fi
  plans:
    needs: review
    if: ${{ github.event.pull_request.head.repo.full_name == github.repository }}
    uses: ./.github/workflows/tgdag-plan.yml
    secrets: inherit
    permissions:
      contents: read
      id-token: write
    with:
      base: ${{ needs.review.outputs.base }}
  comment:
    runs-on: ubuntu-latest
    needs:
      - review
      - plans
    if: ${{ !cancelled() && needs.review.result == 'success' && github.event.pull_request.head.repo.full_name == github.repository }}
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
        with:
          submodules: true
          fetch-depth: 0
      - uses: your-org/tgdag@v1
      - uses: actions/download-artifact@v8
        with:
          pattern: out-*
          path: .tgdag/out
          merge-multiple: true
      - name: Decrypt the plans and logs
        env:
          KEY: ${{ secrets.TGDAG_PLAN_KEY }}
        shell: bash
        run: |
          mkdir -p .tgdag/out
          find .tgdag/out -type f -name '*.enc' | while read -r file; do
            openssl enc -aes-256-cbc -pbkdf2 -pass env:KEY -d -in "$file" -out "${file%.enc}"
            rm "$file"
          done
      - uses: actions/cache/restore@v6
        with:
          path: .tgdag/runs
          key: tgdag-runs
          restore-keys: tgdag-runs-
      - name: Review the change
        id: review
        shell: bash
        run: |
          BASE=$(git rev-parse HEAD^1); echo "base=$BASE" >> "$GITHUB_OUTPUT"
          tgdag fetch --untrusted --allow "${GITHUB_SERVER_URL#*://},github.com,gitlab.com,registry.opentofu.org,registry.terraform.io" --base "$BASE" || [ $? = 3 ]
          mkdir -p .tgdag; echo '<!-- tgdag review -->' > .tgdag/report.md; status=0
          runs=; [ ! -d .tgdag/runs ] || runs=.tgdag/runs
          mkdir -p .tgdag/out/plans
          tgdag review --untrusted --base "$BASE" --head HEAD --plans .tgdag/out/plans ${runs:+--durations "$runs"} --format markdown > .tgdag/part.md || status=$?
          [ -s .tgdag/part.md ] || echo 'There is no review: see the log.' > .tgdag/part.md
          cat .tgdag/part.md >> .tgdag/report.md
          [ "$status" = 0 ]
      - name: Show the report
        if: ${{ !cancelled() }}
        shell: bash
        run: '[ ! -f .tgdag/report.md ] || tee -a "$GITHUB_STEP_SUMMARY" < .tgdag/report.md'
      - name: Write the comment, or bring it up to date
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository && hashFiles('.tgdag/report.md') != '' }}
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUES: repos/${{ github.repository }}/issues
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          ours='.[] | select(.user.type == "Bot" and (.body | startswith("<!-- tgdag review -->"))) | .id'
          id=$(gh api "$ISSUES/$NUMBER/comments" --paginate --jq "$ours" | tail -1)
          if [ -n "$id" ]; then gh api --silent -X PATCH "$ISSUES/comments/$id" -F body=@.tgdag/report.md
          else gh api --silent "$ISSUES/$NUMBER/comments" -F body=@.tgdag/report.md; fi
