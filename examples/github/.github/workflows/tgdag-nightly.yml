# Written by `tgdag init --ci github`. Do not edit.
name: tgdag nightly
'on':
  schedule:
    - cron: 17 3 * * *
  workflow_dispatch: {}
permissions:
  contents: read
jobs:
  plans:
    uses: ./.github/workflows/tgdag-plan.yml
    secrets: inherit
    permissions:
      contents: read
      id-token: write
  drift:
    runs-on: ubuntu-latest
    needs: plans
    if: ${{ !cancelled() }}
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
      - name: Look for drift
        shell: bash
        run: |
          tgdag fetch --catalogs ${BASE:+--base "$BASE"} || [ $? = 3 ]
          mkdir -p .tgdag; : > .tgdag/report.md; status=0
          mkdir -p .tgdag/out/plans
          tgdag check --one-run .tgdag/out/logs --as plan --unordered --by-profile --record .tgdag/runs || true
          tgdag plans .tgdag/out/plans --by-profile --fail-on drift,change --format markdown >> .tgdag/report.md || status=$?
          [ "$status" = 0 ]
      - uses: actions/cache/save@v6
        if: ${{ !cancelled() && hashFiles('.tgdag/runs/**') != '' }}
        with:
          path: .tgdag/runs
          key: tgdag-runs-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Show the report
        if: ${{ !cancelled() }}
        shell: bash
        run: '[ ! -f .tgdag/report.md ] || tee -a "$GITHUB_STEP_SUMMARY" < .tgdag/report.md'
