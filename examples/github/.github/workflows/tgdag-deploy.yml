# Written by `tgdag init --ci github`. Do not edit.
name: tgdag deploy
'on':
  push:
    branches:
      - main
  workflow_dispatch:
    inputs:
      reviewed:
        description: The moved states are migrated, and the removed units destroyed
        type: boolean
        default: false
      allow:
        description: 'What may be destroyed or replaced, with spaces between: prod/db:aws_db_instance.main'
        type: string
        default: ''
      also:
        description: 'Units to apply although they have not changed, as a filter: ./prod/**'
        type: string
        default: ''
permissions:
  contents: read
jobs:
  deploy:
    if: ${{ github.ref == 'refs/heads/main' }}
    concurrency: tgdag-deploy
    uses: ./.github/workflows/tgdag-apply.yml
    secrets: inherit
    permissions:
      contents: write
      id-token: write
    with:
      reviewed: ${{ inputs.reviewed || false }}
      allow: ${{ inputs.allow || '' }}
      also: ${{ inputs.also || '' }}
