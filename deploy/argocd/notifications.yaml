# Has Argo CD tell ChangeGraph of each sync. docs/sources/argocd.md says how to apply it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-notifications-cm
data:
  service.webhook.changegraph: |
    url: https://changegraph.example.com/webhooks/CONNECTION
    headers:
      - name: Authorization
        value: Bearer $changegraph-secret
      - name: Content-Type
        value: application/json

  # Once for each sync, and not for each revision, which would leave out a rollback.
  trigger.changegraph: |
    - when: app.status.operationState?.phase == 'Running'
      oncePer: app.status.operationState?.startedAt
      send: [changegraph]
    - when: app.status.operationState?.phase == 'Succeeded' and app.status.health.status not in ['Healthy', 'Degraded']
      oncePer: app.status.operationState?.startedAt
      send: [changegraph]
    - when: app.status.operationState?.phase == 'Succeeded' and app.status.health.status == 'Healthy'
      # The first such report may still have the health and the images from before the sync.
      oncePer: "[app.status.operationState?.startedAt, app.status.summary?.images]"
      send: [changegraph]
    - when: app.status.operationState?.phase in ['Failed', 'Error'] or (app.status.operationState?.phase == 'Succeeded' and app.status.health.status == 'Degraded')
      oncePer: app.status.operationState?.startedAt
      send: [changegraph]

  # Of a source it sends only the place and the revision, as Helm's values may hold secrets.
  template.changegraph: |
    webhook:
      changegraph:
        method: POST
        body: |
          {{- $app := .app }}
          {{- $sync := dig "status" "operationState" (dict) $app }}
          {{- $result := dig "syncResult" (dict) $sync }}
          {{- $revisions := dig "revisions" (list (dig "revision" "" $result)) $result }}
          {{- $applied := dig "sources" (list (dig "source" (dict) $result)) $result }}
          {{- $hydrated := dig "status" "sourceHydrator" "lastSuccessfulOperation" (dict) $app }}
          {{- if and $hydrated (eq (dig "hydratedSHA" "" $hydrated) (first $revisions)) }}
            {{- $revisions = list (dig "drySHA" "" $hydrated) }}
            {{- $applied = list (dig "spec" "sourceHydrator" "drySource" (dict) $app) }}
          {{- end }}
          {{- $sources := list }}
          {{- range $index, $source := $applied }}
            {{- if lt $index (len $revisions) }}
              {{- $sources = append $sources (dict "repo" (dig "repoURL" "" $source) "path" (dig "path" "" $source) "revision" (index $revisions $index)) }}
            {{- end }}
          {{- end }}
          {{- $images := list }}
          {{- range dig "resources" (list) $result }}
            {{- range dig "images" (list) . }}
              {{- $images = append $images . }}
            {{- end }}
          {{- end }}
          {
            "application": {{ $app.metadata.name | toJson }},
            "namespace": {{ dig "spec" "destination" "namespace" "" $app | toJson }},
            "service": {{ dig "metadata" "annotations" "changegraph/service" "" $app | toJson }},
            "environment": {{ dig "metadata" "annotations" "changegraph/environment" "" $app | toJson }},
            "image": {{ dig "metadata" "annotations" "changegraph/image" "" $app | toJson }},
            "url": {{ printf "%v/applications/%v" .context.argocdUrl $app.metadata.name | toJson }},
            "phase": {{ dig "phase" "" $sync | toJson }},
            "health": {{ dig "status" "health" "status" "" $app | toJson }},
            "started_at": {{ dig "startedAt" nil $sync | toJson }},
            "finished_at": {{ dig "finishedAt" nil $sync | toJson }},
            "health_changed_at": {{ dig "status" "health" "lastTransitionTime" nil $app | toJson }},
            "sources": {{ $sources | toJson }},
            "images": {{ $images | default (dig "status" "summary" "images" (list) $app) | toJson }}
          }
