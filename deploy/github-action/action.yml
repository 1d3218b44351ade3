name: buildlens
description: Runs a build command and sends its log to a buildlens service, with bash and curl alone.
inputs:
  run:
    description: The build command
    required: true
  server:
    description: The service's address
    required: true
  token:
    description: The project's upload token
    required: true
  job:
    description: The job's name. By default its id, with the values of its matrix in brackets.
    default: ''
  project:
    description: The project's name in the service
    default: ${{ github.event.repository.name }}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        COMMAND: ${{ inputs.run }}
        SERVER: ${{ inputs.server }}
        TOKEN: ${{ inputs.token }}
        JOB: ${{ inputs.job }}
        LEG: ${{ join(matrix.*, ', ') }}
        PROJECT: ${{ inputs.project }}
        COMMIT: ${{ github.event.pull_request.head.sha || github.sha }}
        BRANCH: ${{ github.head_ref || github.ref_name }}
        PULL: ${{ github.event.pull_request.number }}
        FORK: ${{ github.event.pull_request.head.repo.fork || false }}
      run: |
        log=$(mktemp) code=0 status=passed
        env -u TOKEN bash -eo pipefail -c "$COMMAND" 2>&1 | tee "$log" || code=$? status=failed
        JOB=${JOB:-$GITHUB_JOB${LEG:+ ($LEG)}} workflow=${GITHUB_WORKFLOW_REF%%@*}
        encoded() { printf %s "$1" | od -An -v -tx1 | tr -d '\n' | tr ' ' %; }
        query="commit=$COMMIT&job=$(encoded "$JOB")&branch=$(encoded "$BRANCH")&status=$status"
        query="$query&variant=$(encoded "${workflow##*/}")"
        round=github:$GITHUB_RUN_ID:$GITHUB_RUN_ATTEMPT
        query="$query&round=$round&attempt=$round:$(encoded "$JOB")&runner=$(encoded "$RUNNER_NAME")"
        case $GITHUB_EVENT_NAME in schedule | *_dispatch) query="$query&event=schedule" ;; esac
        [ -z "$PULL" ] || query="$query&pull=$PULL&built_commit=$GITHUB_SHA&fork=$FORK"
        curl --silent --show-error --fail-with-body --retry 3 --request POST --upload-file "$log" \
          --header "Authorization: Bearer $TOKEN" --header "Idempotency-Key: $GITHUB_RUN_ID-${log##*.}" \
          "$SERVER/api/v1/projects/$PROJECT/builds?$query" || echo "::warning::The log was not uploaded"
        exit "$code"
