AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Shadow, a code reviewer that posts only what survived an attempt to disprove it

Parameters:
  AllowedRepos:
    Type: String
    Description: The repositories to serve, each owner/name or owner/*, separated by commas.
    AllowedPattern: '^[\w.-]+/([\w.-]+|\*)([, ]+[\w.-]+/([\w.-]+|\*))*$'
    ConstraintDescription: must be a list such as acme/shop,acme-labs/*
  GitHubApiUrl:
    Type: String
    Default: https://api.github.com
    Description: For GitHub Enterprise Server, https://HOST/api/v3.
  Defaults:
    Type: String
    Default: ""
    Description: YAML that lies beneath every repository's .shadow.yml.
  PromptSmPrefix:
    Type: String
    Default: ""
    Description: Read each prompt from the secret PREFIX/NAME-prompt. Empty uses the bundled prompts.
    AllowedPattern: '^([\w/+=.@-]*[\w+=.@-])?$'
    ConstraintDescription: must be the start of a secret's name, with no slash at its end
  ArtifactDays:
    Type: Number
    Default: 30
    MinValue: 1
    Description: How long events and each stage's artifacts are kept.
  SnapshotDays:
    Type: Number
    Default: 7
    MinValue: 1
    Description: How long source snapshots are kept.
  LogDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 7, 14, 30, 60, 90, 180, 365]
    Description: How long logs are kept.

  # Each of these wins over every .shadow.yml. So they default to empty, which means unset.
  Disabled:
    Type: String
    Default: ""
    Description: On stops everything. Default off.
  DryRun:
    Type: String
    Default: ""
    Description: On stores each plan and posts nothing. Default off.
  AgentPipeline:
    Type: String
    Default: ""
    Description: Off escalates pull requests without a review. Default on.
  EnablePrReview:
    Type: String
    Default: ""
    Description: Off leaves only the security lens. Default on.
  Verify:
    Type: String
    Default: ""
    Description: Off skips the Critic and marks findings as unverified. Default on.
  InvestigatorModelId:
    Type: String
    Default: ""
    Description: The Investigator's model.
  CriticModelId:
    Type: String
    Default: ""
    Description: The Critic's model. Default the Investigator's.
  ReporterModelId:
    Type: String
    Default: ""
    Description: The model that words the summary.
  IssueModelId:
    Type: String
    Default: ""
    Description: The model for issues and follow-ups.
  InvestigatorMaxToolCalls:
    Type: String
    Default: ""
    Description: Default 10.
  InvestigatorMaxTurns:
    Type: String
    Default: ""
    Description: Default 15.
  CriticMaxToolCalls:
    Type: String
    Default: ""
    Description: Default 8.
  CriticMaxTurns:
    Type: String
    Default: ""
    Description: Default 10.
  AgentMaxDiffChars:
    Type: String
    Default: ""
    Description: The most that one agent is shown. Default 200000.
  PipelineWallClockSeconds:
    Type: String
    Default: ""
    Description: The time for each agent stage. Default 480.
  ReporterMinRemainingSeconds:
    Type: String
    Default: ""
    Description: With less time left, the Reporter skips its model. Default 60.
  MaxFilesForReview:
    Type: String
    Default: ""
    Description: Past it, the riskiest files are reviewed and the rest listed. Default 80.
  MaxDiffForReviewChars:
    Type: String
    Default: ""
    Description: The same cap in characters. Default 400000.
  MaxRunsPerHour:
    Type: String
    Default: ""
    Description: For each pull request or issue; 0 is no limit. Default 20.
  MaxReplies:
    Type: String
    Default: ""
    Description: For each pull request or issue. Default 2.
  ChunkConcurrency:
    Type: String
    Default: ""
    Description: Shards reviewed at once. Default 4.
  InlineMinSeverity:
    Type: String
    Default: ""
    Description: Lower findings go to the summary only. Default low.
  GitHubActor:
    Type: String
    Default: ""
    Description: The login whose comments count as Shadow's. Default the credential's.

Conditions:
  HasPromptPrefix: !Not [!Equals [!Ref PromptSmPrefix, ""]]

Globals:
  Function:
    Runtime: provided.al2023
    Handler: bootstrap
    Architectures: [x86_64]
    LoggingConfig:
      LogGroup: !Ref Logs
    Environment:
      # Only preflight and act read the settings. The other stages find them in preflight's artifact.
      Variables:
        SHADOW_TABLE: !Ref Table
        SHADOW_BUCKET: !Ref Bucket
        SHADOW_ALLOWED_REPOS: !Ref AllowedRepos
        SHADOW_DEFAULTS: !Ref Defaults
        SHADOW_ARTIFACT_DAYS: !Ref ArtifactDays
        PROMPT_SM_PREFIX: !Ref PromptSmPrefix
        SHADOW_DISABLED: !Ref Disabled
        DRY_RUN: !Ref DryRun
        BOT_AGENT_PIPELINE: !Ref AgentPipeline
        ENABLE_PR_REVIEW: !Ref EnablePrReview
        VERIFY: !Ref Verify
        BEDROCK_MODEL_ID: !Ref InvestigatorModelId
        BEDROCK_CRITIC_MODEL_ID: !Ref CriticModelId
        BEDROCK_REPORTER_MODEL_ID: !Ref ReporterModelId
        BEDROCK_ISSUE_MODEL_ID: !Ref IssueModelId
        BOT_INVESTIGATOR_MAX_TOOL_CALLS: !Ref InvestigatorMaxToolCalls
        BOT_INVESTIGATOR_MAX_TURNS: !Ref InvestigatorMaxTurns
        BOT_CRITIC_MAX_TOOL_CALLS: !Ref CriticMaxToolCalls
        BOT_CRITIC_MAX_TURNS: !Ref CriticMaxTurns
        BOT_AGENT_MAX_DIFF_CHARS: !Ref AgentMaxDiffChars
        BOT_PIPELINE_WALL_CLOCK_S: !Ref PipelineWallClockSeconds
        BOT_REPORTER_MIN_REMAINING_S: !Ref ReporterMinRemainingSeconds
        BOT_MAX_FILES_FOR_REVIEW: !Ref MaxFilesForReview
        BOT_MAX_DIFF_FOR_REVIEW_CHARS: !Ref MaxDiffForReviewChars
        BOT_MAX_RUNS_PER_HOUR: !Ref MaxRunsPerHour
        BOT_MAX_REPLIES: !Ref MaxReplies
        CHUNK_CONCURRENCY: !Ref ChunkConcurrency
        INLINE_MIN_SEVERITY: !Ref InlineMinSeverity
        BOT_GITHUB_ACTOR: !Ref GitHubActor

Resources:
  Table:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: pk, AttributeType: S}]
      KeySchema: [{AttributeName: pk, KeyType: HASH}]
      TimeToLiveSpecification: {AttributeName: expires, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  Bucket:
    Type: AWS::S3::Bucket
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      OwnershipControls:
        Rules: [{ObjectOwnership: BucketOwnerEnforced}]
      LifecycleConfiguration:
        Rules:
          - {Id: snapshots, Prefix: snapshots/, Status: Enabled, ExpirationInDays: !Ref SnapshotDays}
          - {Id: ingress, Prefix: ingress/, Status: Enabled, ExpirationInDays: !Ref ArtifactDays}
          - {Id: preflight, Prefix: preflight/, Status: Enabled, ExpirationInDays: !Ref ArtifactDays}
          - {Id: investigator, Prefix: investigator/, Status: Enabled, ExpirationInDays: !Ref ArtifactDays}
          - {Id: critic, Prefix: critic/, Status: Enabled, ExpirationInDays: !Ref ArtifactDays}
          - {Id: reporter, Prefix: reporter/, Status: Enabled, ExpirationInDays: !Ref ArtifactDays}
          - {Id: act, Prefix: act/, Status: Enabled, ExpirationInDays: !Ref ArtifactDays}

  # One group for all six functions, so that one search by an execution's name tells its whole story.
  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogDays

  # Changing a secret's resource can replace the value that the operator put there. So no parameter reaches these three.
  WebhookSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Name: !Sub ${AWS::StackName}/webhook
      Description: The secret that GitHub signs webhooks with.
      GenerateSecretString: {PasswordLength: 48, ExcludePunctuation: true}

  GitHubSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Name: !Sub ${AWS::StackName}/github
      Description: The GitHub App's id and private key, or a token, as JSON.
      SecretString: "{}"

  SlackSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Name: !Sub ${AWS::StackName}/slack
      Description: Optional. JSON whose "url" is a Slack incoming webhook.
      SecretString: "{}"

  ListObjects:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Without this, S3 answers 403 for a missing key, and an expired object looks like a fault.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !GetAtt Bucket.Arn

  InvokeModels:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: A call needs the inference profile, and the model in whichever region the profile picks.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: bedrock:InvokeModel
            Resource:
              - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/*
              - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:application-inference-profile/*
              - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:project/default
              - !Sub arn:${AWS::Partition}:bedrock:*::foundation-model/anthropic.*

  Api:
    Type: AWS::Serverless::Api
    Properties:
      StageName: Prod
      # Naming a version keeps SAM from adding a second stage.
      OpenApiVersion: 3.0.1
      EndpointConfiguration: {Type: REGIONAL}

  # Every function builds from the workspace's root, where Cargo gives all six one set of features.
  # From its own folder, each would compile the AWS SDK again.
  Ingress:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties:
        Binary: ingress
    Properties:
      Description: Verifies a webhook and starts one execution for it
      CodeUri: .
      MemorySize: 1024
      Timeout: 25
      Environment:
        Variables:
          SHADOW_WEBHOOK_SECRET_ID: !Ref WebhookSecret
          SHADOW_STATE_MACHINE: !Ref Machine
      Events:
        Webhook:
          Type: Api
          Properties: {RestApiId: !Ref Api, Path: /webhook, Method: post}
      Policies:
        - Statement:
            - Effect: Allow
              Action: secretsmanager:GetSecretValue
              Resource: !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${AWS::StackName}/webhook-??????
            - Effect: Allow
              Action: s3:PutObject
              Resource: !Sub ${Bucket.Arn}/ingress/*
            - Effect: Allow
              Action: states:StartExecution
              Resource: !Ref Machine

  Preflight:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties:
        Binary: preflight
    Properties:
      Description: Decides whether to review, and gathers all that later stages need
      CodeUri: .
      MemorySize: 2560
      Timeout: 600
      Environment:
        Variables:
          SHADOW_GITHUB_SECRET_ID: !Ref GitHubSecret
          SHADOW_GITHUB_API_URL: !Ref GitHubApiUrl
      Policies:
        - !Ref ListObjects
        - Statement:
            - Effect: Allow
              Action: dynamodb:GetItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["preflight#*", "act#*"]
            - Effect: Allow
              Action: dynamodb:PutItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["preflight#*"]
            - Effect: Allow
              Action: s3:GetObject
              Resource:
                - !Sub ${Bucket.Arn}/preflight/*
                - !Sub ${Bucket.Arn}/ingress/*
                - !Sub ${Bucket.Arn}/snapshots/*
            - Effect: Allow
              Action: s3:PutObject
              Resource:
                - !Sub ${Bucket.Arn}/preflight/*
                - !Sub ${Bucket.Arn}/snapshots/*
            - Effect: Allow
              Action: secretsmanager:GetSecretValue
              Resource:
                - !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${AWS::StackName}/github-??????
                - !If
                  - HasPromptPrefix
                  - !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${PromptSmPrefix}/*-prompt*
                  - !Ref AWS::NoValue

  Investigator:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties:
        Binary: investigator
    Properties:
      Description: Hunts through one shard of a change
      CodeUri: .
      MemorySize: 2048
      Timeout: 900
      Policies:
        - !Ref ListObjects
        - !Ref InvokeModels
        - Statement:
            - Effect: Allow
              Action: dynamodb:GetItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["investigator#*", "preflight#*"]
            - Effect: Allow
              Action: dynamodb:PutItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["investigator#*"]
            - Effect: Allow
              Action: s3:GetObject
              Resource:
                - !Sub ${Bucket.Arn}/investigator/*
                - !Sub ${Bucket.Arn}/preflight/*
                - !Sub ${Bucket.Arn}/snapshots/*
            - Effect: Allow
              Action: s3:PutObject
              Resource: !Sub ${Bucket.Arn}/investigator/*

  Critic:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties:
        Binary: critic
    Properties:
      Description: Tries to disprove each finding of one shard
      CodeUri: .
      MemorySize: 2048
      Timeout: 900
      Policies:
        - !Ref ListObjects
        - !Ref InvokeModels
        - Statement:
            - Effect: Allow
              Action: dynamodb:GetItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["critic#*", "preflight#*", "investigator#*"]
            - Effect: Allow
              Action: dynamodb:PutItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["critic#*"]
            - Effect: Allow
              Action: s3:GetObject
              Resource:
                - !Sub ${Bucket.Arn}/critic/*
                - !Sub ${Bucket.Arn}/preflight/*
                - !Sub ${Bucket.Arn}/investigator/*
                - !Sub ${Bucket.Arn}/snapshots/*
            - Effect: Allow
              Action: s3:PutObject
              Resource: !Sub ${Bucket.Arn}/critic/*

  Reporter:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties:
        Binary: reporter
    Properties:
      Description: Turns verdicts into a plan of writes
      CodeUri: .
      MemorySize: 1024
      Timeout: 300
      Policies:
        - !Ref ListObjects
        - !Ref InvokeModels
        - Statement:
            - Effect: Allow
              Action: dynamodb:GetItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["reporter#*", "preflight#*", "critic#*", "act#*"]
            - Effect: Allow
              Action: dynamodb:PutItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["reporter#*"]
            - Effect: Allow
              Action: s3:GetObject
              Resource:
                - !Sub ${Bucket.Arn}/reporter/*
                - !Sub ${Bucket.Arn}/preflight/*
                - !Sub ${Bucket.Arn}/critic/*
            - Effect: Allow
              Action: s3:PutObject
              Resource: !Sub ${Bucket.Arn}/reporter/*

  Act:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties:
        Binary: act
    Properties:
      Description: Carries out a plan, and is the only stage that writes to GitHub
      CodeUri: .
      MemorySize: 1024
      Timeout: 300
      Environment:
        Variables:
          SHADOW_GITHUB_SECRET_ID: !Ref GitHubSecret
          SHADOW_GITHUB_API_URL: !Ref GitHubApiUrl
          SHADOW_SLACK_SECRET_ID: !Ref SlackSecret
      Events:
        # No Catch runs for an abort or a time-out, and some errors escape it. Abandoning twice does no harm.
        Ended:
          Type: EventBridgeRule
          Properties:
            Pattern:
              source: [aws.states]
              detail-type: [Step Functions Execution Status Change]
              detail:
                stateMachineArn: [!Ref Machine]
                status: [ABORTED, TIMED_OUT, FAILED]
            InputTransformer:
              InputPathsMap: {name: $.detail.name, input: $.detail.input, status: $.detail.status}
              InputTemplate: '{"action": "abandon", "execution": <name>, "request": <input>, "error": <status>}'
      Policies:
        - !Ref ListObjects
        - Statement:
            - Effect: Allow
              Action: dynamodb:GetItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["act#*", "preflight#*", "reporter#*"]
            - Effect: Allow
              Action: dynamodb:PutItem
              Resource: !GetAtt Table.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["act#*"]
            - Effect: Allow
              Action: s3:GetObject
              Resource:
                - !Sub ${Bucket.Arn}/act/*
                - !Sub ${Bucket.Arn}/preflight/*
                - !Sub ${Bucket.Arn}/reporter/*
            - Effect: Allow
              Action: s3:PutObject
              Resource: !Sub ${Bucket.Arn}/act/*
            - Effect: Allow
              Action: secretsmanager:GetSecretValue
              Resource:
                - !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${AWS::StackName}/github-??????
                - !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${AWS::StackName}/slack-??????

  Machine:
    Type: AWS::Serverless::StateMachine
    Properties:
      Type: STANDARD
      DefinitionUri: statemachine/review.asl.json
      DefinitionSubstitutions:
        PreflightArn: !GetAtt Preflight.Arn
        InvestigatorArn: !GetAtt Investigator.Arn
        CriticArn: !GetAtt Critic.Arn
        ReporterArn: !GetAtt Reporter.Arn
        ActArn: !GetAtt Act.Arn
      Policies:
        - Statement:
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource:
                - !GetAtt Preflight.Arn
                - !GetAtt Investigator.Arn
                - !GetAtt Critic.Arn
                - !GetAtt Reporter.Arn
                - !GetAtt Act.Arn

Outputs:
  WebhookUrl:
    Description: Where GitHub sends its events.
    Value: !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/Prod/webhook
  StateMachineArn:
    Description: Start an execution of this for a manual run.
    Value: !Ref Machine
  WebhookSecretName:
    Description: Give this secret's value to GitHub.
    Value: !Sub ${AWS::StackName}/webhook
  GitHubSecretName:
    Description: Put the GitHub credential here.
    Value: !Sub ${AWS::StackName}/github
  SlackSecretName:
    Description: Put a Slack webhook here to hear of escalations.
    Value: !Sub ${AWS::StackName}/slack
  TableName:
    Value: !Ref Table
  BucketName:
    Value: !Ref Bucket
  LogGroupName:
    Value: !Ref Logs
