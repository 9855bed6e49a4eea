openapi: 3.1.0
info:
  title: Mirrorlake
  version: 0.1.0
  description: |
    `/apiv2/login` and `/api/v3` are Dremio's calls. `/api/v1` is Mirrorlake's own, and serves the console.
    Times are ISO 8601 in UTC. Fields that a schema does not require are left out when there is nothing to tell.
servers:
  - url: /
security:
  - token: []
paths:
  /health:
    get:
      summary: Whether the server takes statements
      security: []
      responses:
        "200": { $ref: "#/components/responses/Health" }
        "503": { $ref: "#/components/responses/Health" }
        default: { $ref: "#/components/responses/Error" }
  /metrics:
    get:
      summary: Counters in Prometheus's text format. It also takes HTTP Basic, as Prometheus cannot log in
      security:
        - token: []
        - password: []
      responses:
        "200":
          description: The metrics.
          content:
            text/plain:
              schema: { type: string }
        default: { $ref: "#/components/responses/Error" }

  /apiv2/login:
    post:
      summary: Log in. Wrong credentials give 401, and too many of them 429
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [userName, password]
              properties:
                userName: { type: string }
                password: { type: string }
      responses:
        "200":
          description: A token.
          content:
            application/json:
              schema:
                type: object
                required: [token, userName, expires, admin, role]
                additionalProperties: false
                properties:
                  token: { type: string }
                  userName: { type: string }
                  expires: { type: integer, description: Milliseconds since 1970. }
                  admin: { type: boolean }
                  role: { $ref: "#/components/schemas/Role" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      summary: End the token that the call is made with
      responses:
        "204": { description: Logged out. }
        default: { $ref: "#/components/responses/Error" }

  /api/v3/sql:
    post:
      summary: Start one statement
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [sql]
              properties:
                sql: { type: string }
                context: { $ref: "#/components/schemas/Context" }
                references:
                  description: By source. The lake's own name is `lake`.
                  type: object
                  additionalProperties:
                    type: object
                    required: [type, value]
                    properties:
                      type: { enum: [BRANCH, TAG, COMMIT] }
                      value: { type: string }
      responses:
        "200":
          description: The job's id.
          content:
            application/json:
              schema:
                type: object
                required: [id]
                additionalProperties: false
                properties:
                  id: { type: string }
        default: { $ref: "#/components/responses/Error" }
  /api/v3/job/{id}:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      summary: A job's state. It waits up to 100 ms for a job that has not ended
      responses:
        "200":
          description: The job.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/JobStatus" }
        default: { $ref: "#/components/responses/Error" }
  /api/v3/job/{id}/results:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      summary: A page of a completed job's rows
      parameters:
        - { name: offset, in: query, schema: { type: integer, minimum: 0, default: 0 } }
        - { name: limit, in: query, schema: { type: integer, minimum: 0, maximum: 500, default: 100 } }
      responses:
        "200":
          description: The rows.
          content:
            application/json:
              schema:
                type: object
                required: [rowCount, schema, rows]
                additionalProperties: false
                properties:
                  rowCount: { type: integer }
                  schema: { type: array, items: { $ref: "#/components/schemas/Field" } }
                  rows: { type: array, items: { type: object } }
        default: { $ref: "#/components/responses/Error" }
  /api/v3/job/{id}/cancel:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      summary: Cancel a job of this server's, whichever protocol started it
      responses:
        "204": { description: It has been asked to stop. }
        default: { $ref: "#/components/responses/Error" }

  /api/v3/catalog:
    get:
      summary: The lake and its sources
      responses:
        "200":
          description: One container for each.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                additionalProperties: false
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Child" } }
        default: { $ref: "#/components/responses/Error" }
  /api/v3/catalog/by-path/{path}:
    get:
      summary: A source, a schema or a dataset, by its names with slashes between them
      parameters:
        - { name: path, in: path, required: true, allowReserved: true, schema: { type: string } }
        - { name: versionType, in: query, schema: { enum: [BRANCH, TAG, COMMIT] } }
        - { name: versionValue, in: query, schema: { type: string } }
      responses:
        "200": { $ref: "#/components/responses/Entity" }
        default: { $ref: "#/components/responses/Error" }
  /api/v3/catalog/{id}:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      summary: A source, a schema or a dataset, on the reference that its id was read from
      responses:
        "200": { $ref: "#/components/responses/Entity" }
        default: { $ref: "#/components/responses/Error" }
    put:
      summary: Change a dataset's refresh policy. An outdated `tag` gives 409
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [accelerationRefreshPolicy]
              properties:
                tag: { type: string }
                accelerationRefreshPolicy: { $ref: "#/components/schemas/RefreshPolicy" }
      responses:
        "200": { $ref: "#/components/responses/Entity" }
        default: { $ref: "#/components/responses/Error" }
  /api/v3/catalog/{id}/refresh:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      summary: Have the reflections that depend on a dataset refreshed
      responses:
        "204": { description: The scheduler has been asked. }
        default: { $ref: "#/components/responses/Error" }

  /api/v3/reflection:
    get:
      summary: The reflections of all references
      responses:
        "200": { $ref: "#/components/responses/Reflections" }
        default: { $ref: "#/components/responses/Error" }
    post:
      summary: Create a reflection. The scheduler builds it
      requestBody: { $ref: "#/components/requestBodies/Reflection" }
      responses:
        "200": { $ref: "#/components/responses/Reflection" }
        default: { $ref: "#/components/responses/Error" }
  /api/v3/reflection/{id}:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      summary: A reflection
      responses:
        "200": { $ref: "#/components/responses/Reflection" }
        default: { $ref: "#/components/responses/Error" }
    put:
      summary: Change a reflection, which keeps its id. An outdated `tag` gives 409
      requestBody: { $ref: "#/components/requestBodies/Reflection" }
      responses:
        "200": { $ref: "#/components/responses/Reflection" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      summary: Drop a reflection
      responses:
        "204": { description: Dropped. }
        default: { $ref: "#/components/responses/Error" }
  /api/v3/reflection/{id}/refresh:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      summary: Have a reflection refreshed, with the others of its dataset
      responses:
        "204": { description: The scheduler has been asked. }
        default: { $ref: "#/components/responses/Error" }
  /api/v3/dataset/{id}/reflection:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      summary: A dataset's reflections
      responses:
        "200": { $ref: "#/components/responses/Reflections" }
        default: { $ref: "#/components/responses/Error" }

  /api/v1/me:
    get:
      summary: Who is logged in, and where
      responses:
        "200":
          description: The user.
          content:
            application/json:
              schema:
                type: object
                required: [userName, role, lake]
                additionalProperties: false
                properties:
                  userName: { type: string }
                  role: { $ref: "#/components/schemas/Role" }
                  lake: { type: string, description: The name of its folder. }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/query:
    post:
      summary: Run statements in order, and answer with the rows of the last
      description: |
        They share a connection that no other call sees, so USE, SET and temporary tables end with the call. The first
        failure stops the rest, and rolls an open transaction back. Hanging up cancels the running statement.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [sql]
              properties:
                sql: { type: string }
                reference: { type: string, description: "A branch, a tag or a commit of the lake. Without one, main." }
                context: { $ref: "#/components/schemas/Context" }
                maxRows: { type: integer, minimum: 0, maximum: 1000000, description: "Without it, 100,000." }
      responses:
        "200":
          description: The answer.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Answer" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/jobs:
    get:
      summary: The caller's jobs, or everyone's for an admin. Running ones come first, then the latest
      parameters:
        - { name: status, in: query, schema: { $ref: "#/components/schemas/JobState" } }
        - { name: user, in: query, schema: { type: string } }
        - { name: type, in: query, schema: { $ref: "#/components/schemas/QueryType" } }
        - { name: accelerated, in: query, schema: { type: boolean } }
        - { name: search, in: query, description: "Text in the SQL, in any case.", schema: { type: string } }
        - { name: chose, in: query, description: The id of a reflection that the plan read., schema: { type: string } }
        - name: refreshed
          in: query
          description: The id of a reflection that the job built or refreshed.
          schema: { type: string }
        - { name: limit, in: query, schema: { type: integer, minimum: 0, maximum: 5000, default: 100 } }
      responses:
        "200":
          description: The jobs.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                additionalProperties: false
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Job" } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/jobs/{id}:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      summary: A job, with its profile. Running jobs and all but the latest 10,000 have an empty one
      responses:
        "200":
          description: The job.
          content:
            application/json:
              schema:
                type: object
                required: [job, verdicts, plan, scans]
                additionalProperties: false
                properties:
                  job: { $ref: "#/components/schemas/Job" }
                  verdicts: { type: array, items: { $ref: "#/components/schemas/Verdict" } }
                  plan:
                    description: Each operator is followed by its inputs, which are one deeper.
                    type: array
                    items: { $ref: "#/components/schemas/Operator" }
                  scans: { type: array, items: { $ref: "#/components/schemas/Scan" } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/datasets:
    get:
      summary: The tables and views of the lake on one reference, or those of a source
      parameters:
        - { name: reference, in: query, schema: { type: string, default: main } }
        - { name: source, in: query, schema: { type: string, default: lake } }
      responses:
        "200":
          description: The datasets, by path.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                additionalProperties: false
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Child" } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/references:
    get:
      summary: The lake's branches and tags, by name
      responses:
        "200":
          description: The references.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                additionalProperties: false
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Reference" } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/commits:
    get:
      summary: The latest commits of all references, each before its parents
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 0, maximum: 5000, default: 200 } }
      responses:
        "200":
          description: The commits.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                additionalProperties: false
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Commit" } }
        default: { $ref: "#/components/responses/Error" }

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: "Dremio's `Authorization: _dremio<token>` works too."
    password:
      type: http
      scheme: basic
  parameters:
    Id: { name: id, in: path, required: true, schema: { type: string } }
  requestBodies:
    Reflection:
      required: true
      content:
        application/json:
          schema: { $ref: "#/components/schemas/ReflectionDefinition" }
  responses:
    Error:
      description: |
        400 for a wrong request or statement, 401 without a valid token, 403 for what the role may not do, 404, 409 for
        a conflict, 413 past a limit of size, 429 past a limit of load, and 503 while the server stops.
      content:
        application/json:
          schema:
            type: object
            required: [errorMessage, moreInfo]
            additionalProperties: false
            properties:
              errorMessage: { type: string }
              moreInfo: { type: string }
    Health:
      description: The state.
      content:
        application/json:
          schema:
            type: object
            required: [status]
            additionalProperties: false
            properties:
              status: { enum: [ready, stopping] }
    Entity:
      description: The dataset or the container.
      content:
        application/json:
          schema:
            oneOf: [{ $ref: "#/components/schemas/Dataset" }, { $ref: "#/components/schemas/Container" }]
    Reflection:
      description: The reflection.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Reflection" }
    Reflections:
      description: The reflections.
      content:
        application/json:
          schema:
            type: object
            required: [data]
            additionalProperties: false
            properties:
              data: { type: array, items: { $ref: "#/components/schemas/Reflection" } }
  schemas:
    Role: { enum: [reader, writer, admin] }
    Time: { type: string, format: date-time }
    Path:
      description: The source (`lake` for the lake's own), the schema and the name, or the first of these.
      type: array
      items: { type: string }
    Context:
      description: Where names without a schema are found, as a source, a schema, or both.
      type: array
      items: { type: string }
    Field:
      type: object
      required: [name, type]
      additionalProperties: false
      properties:
        name: { type: string }
        type:
          type: object
          required: [name, sqlType]
          additionalProperties: false
          properties:
            name: { type: string, description: Dremio's name for it. }
            sqlType: { type: string, description: DuckDB's name for it. }
            precision: { type: integer }
            scale: { type: integer }
            subSchema: { type: array, items: { $ref: "#/components/schemas/Field" } }

    JobState: { enum: [RUNNING, COMPLETED, FAILED, CANCELED] }
    QueryType: { enum: [SHELL, REST, FLIGHT, ICEBERG_REST, ACCELERATOR_CREATE, ACCELERATOR_DROP] }
    Outcome: { enum: [CONSIDERED, MATCHED, CHOSEN] }
    JobStatus:
      type: object
      required: [jobState, rowCount, errorMessage, startedAt, queryType, queueName, cancellationReason]
      additionalProperties: false
      properties:
        jobState: { $ref: "#/components/schemas/JobState" }
        rowCount: { type: integer }
        errorMessage: { type: string }
        startedAt: { $ref: "#/components/schemas/Time" }
        endedAt: { $ref: "#/components/schemas/Time" }
        queryType: { $ref: "#/components/schemas/QueryType" }
        queueName: { type: string }
        cancellationReason: { type: string }
        acceleration:
          type: object
          required: [reflectionRelationships]
          additionalProperties: false
          properties:
            reflectionRelationships:
              type: array
              items:
                type: object
                required: [datasetId, reflectionId, relationship]
                additionalProperties: false
                properties:
                  datasetId: { type: string }
                  reflectionId: { type: string }
                  relationship: { $ref: "#/components/schemas/Outcome" }
    Job:
      type: object
      required: [id, status, user, queryType, reference, sql, submittedAt, elapsedMs, datasets, reflections, starflake,
                 compensated, rowsReturned, rowsScanned, rowsTotal, blocksScanned, blocksSkipped, filesSkipped]
      additionalProperties: false
      properties:
        id: { type: string }
        status: { $ref: "#/components/schemas/JobState" }
        user: { type: string, description: Empty for the shell's and the scheduler's. }
        queryType: { $ref: "#/components/schemas/QueryType" }
        reference: { type: string }
        sql: { type: string, description: "In a list, its first 1,000 characters." }
        error: { type: string }
        note: { type: string, description: "Why reflections were passed over, or what a refresh did." }
        submittedAt: { $ref: "#/components/schemas/Time" }
        elapsedMs: { type: number }
        datasets: { type: array, items: { type: string } }
        reflections: { description: The names of those that the plan read., type: array, items: { type: string } }
        starflake: { type: boolean }
        compensated: { type: boolean, description: It added to a reflection what has changed since its build. }
        rowsReturned: { type: integer }
        rowsScanned: { type: integer }
        rowsTotal: { type: integer, description: What its scans would read with no skipping. }
        blocksScanned: { type: integer }
        blocksSkipped: { type: integer }
        filesSkipped: { type: integer }
    Verdict:
      type: object
      required: [reflectionId, reflection, datasetId, outcome, reason, starflake]
      additionalProperties: false
      properties:
        reflectionId: { type: string }
        reflection: { type: string }
        datasetId: { type: string }
        outcome: { $ref: "#/components/schemas/Outcome" }
        reason: { type: string }
        starflake: { type: boolean }
    Operator:
      type: object
      required: [depth, name, detail]
      additionalProperties: false
      properties:
        depth: { type: integer }
        name: { type: string }
        detail: { type: string, description: "Its table, conditions or expressions, in lines." }
        estimatedRows: { type: integer }
    Scan:
      type: object
      required: [name, isReflection, rowsScanned, rowsTotal, cells]
      additionalProperties: false
      properties:
        name: { type: string }
        isReflection: { type: boolean }
        rowsScanned: { type: integer }
        rowsTotal: { type: integer }
        cells:
          description: |
            The table's rows in stored order, cut into at most 512 equal stretches of at least 2,048. Each number
            is the percentage of its stretch that lies in blocks which were read.
          type: array
          items: { type: integer, minimum: 0, maximum: 100 }
    Answer:
      type: object
      required: [columns, rows, rowCount, notices, job]
      additionalProperties: false
      properties:
        columns:
          type: array
          items:
            type: object
            required: [name, type]
            additionalProperties: false
            properties:
              name: { type: string }
              type: { type: string, description: DuckDB's name for it. }
        rows:
          description: Each value is the text of `CAST(value AS VARCHAR)`, or null.
          type: array
          items: { type: array, items: { type: [string, "null"] } }
        rowCount: { type: integer, description: "All of them, even if `maxRows` left some out." }
        notices: { type: array, items: { type: string } }
        job: { $ref: "#/components/schemas/Job" }

    Child:
      type: object
      required: [id, path, type]
      additionalProperties: false
      properties:
        id: { type: string }
        path: { $ref: "#/components/schemas/Path" }
        type: { enum: [CONTAINER, DATASET] }
        containerType: { enum: [SOURCE, FOLDER] }
        datasetType: { enum: [DIRECT, VIRTUAL] }
    Container:
      type: object
      required: [entityType, id, path, children]
      additionalProperties: false
      properties:
        entityType: { enum: [source, folder] }
        id: { type: string }
        path: { $ref: "#/components/schemas/Path" }
        children: { type: array, items: { $ref: "#/components/schemas/Child" } }
    Dataset:
      type: object
      required: [entityType, id, type, path, reference, tag, fields, accelerationRefreshPolicy]
      additionalProperties: false
      properties:
        entityType: { const: dataset }
        id: { type: string, description: It names the reference too. }
        type: { enum: [PHYSICAL_DATASET, VIRTUAL_DATASET] }
        path: { $ref: "#/components/schemas/Path" }
        reference: { type: string }
        tag: { type: string }
        fields: { type: array, items: { $ref: "#/components/schemas/Field" } }
        sql: { type: string, description: Of a view. }
        rowCount: { type: integer, description: Of a table of the lake. }
        accelerationRefreshPolicy: { $ref: "#/components/schemas/RefreshPolicy" }
    RefreshPolicy:
      type: object
      properties:
        activePolicyType:
          description: Without one, the dataset has no rule of its own.
          enum: [REFRESH_ON_DATA_CHANGES, PERIOD, SCHEDULE, NEVER]
        refreshPeriodMs: { type: integer }
        refreshSchedule: { type: string, description: "Cron, with seconds first, in UTC." }
        gracePeriodMs: { type: integer, description: A reflection whose last refresh is older is not used. }
        neverExpire: { type: boolean }
        neverRefresh: { type: boolean }
        method: { enum: [AUTO, FULL, INCREMENTAL], description: "Always AUTO, whatever is asked for." }
        maxStalenessMs:
          type: integer
          description: Not Dremio's. For so long queries accept old data. Without it, answers are exact.

    Named:
      type: object
      required: [name]
      properties:
        name: { type: string }
    ReflectionDefinition:
      type: object
      required: [type, name, datasetId]
      properties:
        entityType: { const: reflection }
        type: { enum: [RAW, AGGREGATION, EXTERNAL], description: External ones are made and changed in SQL. }
        name: { type: string }
        datasetId: { type: string }
        tag: { type: string }
        enabled: { type: boolean }
        displayFields: { type: array, items: { $ref: "#/components/schemas/Named" } }
        dimensionFields:
          type: array
          items:
            type: object
            required: [name]
            properties:
              name: { type: string }
              granularity: { enum: [NORMAL, DATE] }
        measureFields:
          type: array
          items:
            type: object
            required: [name]
            properties:
              name: { type: string }
              measureTypeList:
                type: array
                items: { enum: [COUNT, SUM, MIN, MAX, VARIANCE, APPROX_COUNT_DISTINCT, EXACT_COUNT_DISTINCT] }
        partitionFields:
          type: array
          items:
            type: object
            required: [name]
            properties:
              name: { type: string }
              transform:
                type: object
                required: [type]
                properties:
                  type: { enum: [IDENTITY, YEAR, MONTH, DAY, HOUR, BUCKET, TRUNCATE] }
                  bucketTransform:
                    type: object
                    required: [bucketCount]
                    properties:
                      bucketCount: { type: integer }
                  truncateTransform:
                    type: object
                    required: [truncateLength]
                    properties:
                      truncateLength: { type: integer }
        sortFields: { type: array, items: { $ref: "#/components/schemas/Named" } }
        distributionFields: { type: array, items: { $ref: "#/components/schemas/Named" }, description: Ignored. }
        partitionDistributionStrategy: { enum: [CONSOLIDATED, STRIPED], description: Ignored. }
        arrowCachingEnabled: { type: boolean, description: Ignored. }
        layoutByWorkload: { type: boolean, description: Not Dremio's. Rows are laid out for the job history. }
    Reflection:
      allOf: [{ $ref: "#/components/schemas/ReflectionDefinition" }]
      type: object
      required: [id, tag, enabled, createdAt, updatedAt, currentSizeBytes, totalSizeBytes, status, reference,
                 recordCount, consideredCount, matchedCount, acceleratedCount]
      unevaluatedProperties: false
      properties:
        id: { type: string }
        tag: { type: string }
        enabled: { type: boolean }
        createdAt: { $ref: "#/components/schemas/Time" }
        updatedAt: { $ref: "#/components/schemas/Time" }
        currentSizeBytes: { type: integer }
        totalSizeBytes: { type: integer }
        reference: { type: string }
        recordCount: { type: integer }
        consideredCount: { type: integer, description: "In the last 30 days, like the next two." }
        matchedCount: { type: integer }
        acceleratedCount: { type: integer }
        status:
          type: object
          required: [config, refresh, availability, combinedStatus, failureCount, isFresh]
          additionalProperties: false
          properties:
            config: { enum: [OK, INVALID] }
            refresh: { enum: [MANUAL, SCHEDULED, ON_DATA_CHANGES, PENDING, RUNNING, GIVEN_UP, UNREACHABLE] }
            availability: { enum: [AVAILABLE, NONE] }
            combinedStatus:
              enum: [CAN_ACCELERATE, CAN_ACCELERATE_WITH_FAILURES, REFRESHING, FAILED, DISABLED, INVALID, OUT_OF_SYNC,
                     CANNOT_ACCELERATE_MANUAL, CANNOT_ACCELERATE_SCHEDULED]
            failureCount: { type: integer }
            isFresh: { type: boolean }
            lastFailureMessage: { type: string }
            lastRefreshDecision: { type: string }
            lastDataFetch: { $ref: "#/components/schemas/Time" }
            nextRefreshAt: { $ref: "#/components/schemas/Time" }
            expiresAt: { $ref: "#/components/schemas/Time" }

    Reference:
      type: object
      required: [name, type, commit]
      additionalProperties: false
      properties:
        name: { type: string }
        type: { enum: [BRANCH, TAG] }
        commit: { type: string }
    Commit:
      type: object
      required: [hash, parents, author, time, message]
      additionalProperties: false
      properties:
        hash: { type: string }
        parents: { type: array, items: { type: string } }
        author: { type: string }
        time: { $ref: "#/components/schemas/Time" }
        message: { type: string }
