name: tfk
description: Runs Terraform or OpenTofu so that the Kubernetes provider's plans are empty exactly when nothing would change
branding: { icon: check-circle, color: purple }

inputs:
  args:
    description: The command and its arguments, such as `plan -out=tfplan`. Quotes group words; nothing is expanded
    required: true
  working-directory:
    description: The folder to run in
    default: .
  strict:
    description: Fail the step on any of tfk's warnings. By default as `strict` in .tfk.yaml says

outputs:
  exit-code:
    description: The exit code. With `-detailed-exitcode`, 2 means that changes are pending, and the step succeeds
    value: ${{ steps.tfk.outputs.exit-code }}
  report:
    description: The path of the JSON report. Empty after a command that reaches no cluster
    value: ${{ steps.tfk.outputs.report }}

runs:
  using: composite
  steps:
    - name: Build tfk
      shell: bash
      run: cd "$GITHUB_ACTION_PATH" && { test -f dist/tfk.js || node scripts/prepare.mjs; }
    - name: Run tfk
      id: tfk
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TFK_ACTION_ARGS: ${{ inputs.args }}
        TFK_ACTION_STRICT: ${{ inputs.strict }}
      # The runner signals only the process that it started.
      run: exec node "$GITHUB_ACTION_PATH/dist/tfk.js" action
