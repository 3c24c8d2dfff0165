name: Terraform
on: { push: { branches: [main] } }
jobs:
  apply:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3 # or opentofu/setup-opentofu@v1
      - run: terraform -chdir=infra init
      - id: plan
        uses: OWNER/tfk@v0.3.0
        with:
          args: --fail-on failure,loss plan -detailed-exitcode -out=tfplan
          working-directory: infra
      - if: steps.plan.outputs.exit-code == '2'
        uses: OWNER/tfk@v0.3.0
        with:
          args: --fail-on failure,loss apply tfplan
          working-directory: infra
      - uses: actions/upload-artifact@v4
        with:
          name: tfk-report
          path: ${{ steps.plan.outputs.report }}
