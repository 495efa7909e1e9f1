import { AWS, DOCKER, HELM, KUBERNETES } from './infrastructure.ts';
import { NODE_MANAGER } from './packages.ts';
import { irreversible, type ProgramRules } from './rule.ts';

const PRODUCTION = /(?<![a-z]|non-?|pre-?)(prod|production|prd)(?![a-z])/i;
export const ELSEWHERE = /(?<![a-z])(staging|dev|development|preview|test|qa|sandbox|local)(?![a-z])/i;
const LOCAL_REGISTRY = /(^|[ =/])(localhost|127\.0\.0\.1)[:/]/;

/** Publishing a package, and putting a change before its users. */
export const RELEASE_PROGRAMS: ProgramRules[] = [
  ...irreversible('publishes to a registry, where others can fetch it at once', [
    {
      ...NODE_MANAGER,
      words: /^(workspace \S+ |workspaces foreach |recursive )?(npm )?publish( |$)/,
      unless: LOCAL_REGISTRY,
    },
    { names: /lerna|changeset|changesets|expo|rush|jsr|deno|vsce|ovsx|clasp|apm/, words: /^publish\b/ },
    { names: /nx/, words: /^release( publish| \d\S*| major| minor| patch)?$/, without: '-d --skip-publish' },
    {
      names: /semantic-release|release-it|np/,
      unless: /^(version|changelog)\b/,
      harmless: '-d --preview --noop --release-version --changelog -v',
    },
    { names: /twine/, words: /^upload\b/, unless: LOCAL_REGISTRY },
    {
      names: /uv|poetry|pdm|hatch|flit|rye|maturin|pixi|anaconda|conan|luarocks|cabal|stack|setup\.py/,
      words: /^((sdist|bdist\w*|build) )*(publish|upload)\b/,
    },
    { names: /cargo/, words: /^(\+\S+ )?(workspaces )?publish\b/, harmless: '-n' },
    { names: /cargo/, words: /^release\b/, with: '-x --execute' },
    { names: /gem|nuget|choco|helm|oras|buf|cog/, words: /^push\b/, unless: LOCAL_REGISTRY },
    { names: /rake/, words: /(^| )release( |$)/ },
    { names: /dotnet/, words: /^nuget push\b/ },
    { names: /mvn|mvnw/, words: /(^| )(deploy(:\S+)?|release:perform)( |$)/ },
    {
      names: /gradle|gradlew|sbt/,
      words: /(^| |:)(publish(?!\w*Local|M2)\w*|closeAndRelease\w*|sonatype\w*Release|jib)( |$)/,
      harmless: '-m',
    },
    { names: /lein/, words: /^deploy\b/ },
    { names: /dart|flutter/, words: /^(packages )?pub publish\b/, harmless: '-n' },
    { names: /mix/, words: /^hex\.publish\b/ },
    { names: /gleam|rebar3|elm|opam|swift|ansible-galaxy/, words: /^((hex|package-registry|collection) )?publish\b/ },
    { names: /pod/, words: /^(trunk|repo) push\b/ },
    { ...DOCKER, words: /^((image|compose|manifest) )?push\b/, unless: LOCAL_REGISTRY },
    { ...DOCKER, words: /^(buildx )?(build|bake)\b/, with: '--push', unless: LOCAL_REGISTRY },
    { names: /goreleaser|jreleaser/, words: /^((full-)?release\b|$)/, unless: /--snapshot|--skip[= -]\S*publish|^-v$/ },
    { names: /snapcraft|dput|hf|huggingface-cli/, words: /^(upload|release)\b|\.changes$/ },
    { names: /cpan-upload|clean-publish|Publish-Module/ },
    { names: /auto|dzil|shorebird/, words: /^(shipit|release|patch)\b/, harmless: '-d -n' },
    { names: /electron-builder/, line: /(-p|--publish)[ =](always|onTag)/ },
    { names: /butler|crane/, words: /^(push|copy|cp)\b/, unless: LOCAL_REGISTRY },
    { names: /skopeo/, words: /^(copy|sync) .* docker:\S+$/, unless: LOCAL_REGISTRY },
    { names: /web-ext/, words: /^sign\b/ },
  ]),
  ...irreversible('withdraws or redirects a published package, for all who depend on it', [
    {
      ...NODE_MANAGER,
      words: /^(unpublish|deprecate|(dist-tags?|npm tag) (add|rm|remove)|owner (add|rm|remove))\b/,
      unless: LOCAL_REGISTRY,
    },
    { names: /cargo|gem/, words: /^yank\b/, without: '--undo' },
    { names: /dotnet|nuget|pod|vsce|mix/, words: /^((nuget |trunk )?(delete|deprecate)|unpublish|hex\.retire)\b/ },
    { names: /crane|skopeo/, words: /^delete\b/ },
  ]),
  ...irreversible('sends an app to a store or to its users', [
    { names: /eas|eas-cli/, words: /^submit\b/ },
    { names: /eas|eas-cli/, words: /^(update|deploy)( |$)/, line: PRODUCTION },
    { names: /eas|eas-cli/, with: '--auto-submit' },
    {
      names: /fastlane/,
      words: /^((ios|android|mac|run) )?(deliver|supply|pilot|release|deploy|beta|upload_to_\w+)\b/,
      unless: /\b(init|download\w*|list|builds)\b/,
    },
    { names: /appcenter/, words: /^(codepush|distribute) (release|promote)/, unless: ELSEWHERE },
    { names: /xcrun/, with: '--upload-app --upload-package' },
    { names: /shopify/, words: /^(theme publish|app (deploy|release))\b/ },
    { names: /shopify/, words: /^theme push\b/, with: '--live --allow-live --publish' },
  ]),
  ...irreversible('sends mail or money, which nobody can call back', [
    { names: /mail|mailx|mutt|sendmail|msmtp/, words: /@/ },
    { names: /git/, words: /^send-email\b/ },
    { names: /stripe/, words: /^\w+ (create|cancel|capture|confirm|pay)\b/, with: '--live' },
    { names: /hardhat|forge|cast|truffle/, line: /\b(deploy|migrate|send|broadcast)\b/, words: /\bmainnet\b/ },
  ]),
  // These go to production unless they are told of another place.
  ...irreversible('deploys to production', [
    {
      names: /flyctl|fly|kamal|eb|wrangler|firebase|firebase-tools|convex|deployctl|modal|azd|dep|mina|caprover/,
      valued: '-P --project -c --config -e --env',
      words: /^((pages|versions) )?(deploy|redeploy|publish|rollback)( |$)/,
      unless: new RegExp(`${ELSEWHERE.source}|--branch[ =](?!main|master|prod)`, 'i'),
      harmless: '--build-only',
    },
    {
      names: /cdk|aws-cdk|sam|copilot/,
      words: /^(svc )?deploy\b/,
      unless: ELSEWHERE,
      harmless: '--no-execute --no-execute-changeset',
    },
    { names: /railway/, words: /^(up|redeploy|down)\b/, unless: ELSEWHERE },
    {
      names: /gcloud/,
      valued: '--project',
      words: /^(alpha |beta )?(app|run|functions) deploy\b/,
      unless: ELSEWHERE,
      without: '--no-promote --no-traffic',
    },
    {
      names: /az/,
      words: /^(webapp|functionapp|containerapp) (up|deploy|deployment (slot swap|source config-zip))\b/,
      unless: /--slot[ =](?!.*prod)/,
    },
    { names: /func/, words: /^azure functionapp publish\b/, without: '--slot' },
    {
      ...AWS,
      words: /^(lambda update-function-code|ecs update-service|deploy create-deployment)\b/,
      unless: ELSEWHERE,
    },
    { names: /heroku/, words: /^(container:release|pipelines:promote|(releases:)?rollback)\b/, unless: ELSEWHERE },
    { names: /supabase/, words: /^(functions deploy|db push)\b/, without: '--local' },
    { names: /amplify|cf|platform|upsun/, words: /^(publish|push)\b/, unless: ELSEWHERE },
    { names: /render|doctl/, words: /^(deploys create|apps create-deployment)\b/ },
    { names: /deno|docusaurus|hexo|hugo|mkdocs/, words: /^(gh-)?deploy\b/ },
    { names: /gh-pages/, without: '-n --no-push' },
    { names: /surge/, unless: /^(list|login|logout|whoami|token)\b/ },
    { names: /vercel|vc/, words: /^(promote|rollback)\b(?! status)/ },
  ]),
  // These go there only when they are told to.
  ...irreversible('deploys to production', [
    {
      names: /vercel|vc/,
      valued: '-t --token -S --scope -e --env -b --build-env -m --meta --target --cwd',
      words: /^(?!(build|pull|ls|list|env|logs|inspect|dev|link)\b)/,
      line: /--prod\b|--target[ =]production/,
    },
    { names: /netlify|ntl|netlify-cli/, words: /^deploy\b/, with: '-p --prod --prod-if-unlocked' },
    {
      names: /serverless|sls|sst|zappa|chalice|cap|fab|vapor|skaffold/,
      words: /(^| )(deploy|update|run)( |$)/,
      line: PRODUCTION,
    },
    { ...KUBERNETES, words: /^(apply|replace|patch|scale|set|rollout (restart|undo))\b/, line: PRODUCTION },
    { ...HELM, words: /^(install|upgrade|rollback|apply|sync)\b/, line: PRODUCTION },
    { ...DOCKER, words: /^(stack deploy|service update)\b/, line: PRODUCTION },
    { ...AWS, words: /^s3 (sync|cp) .* s3:\/\/\S*\bprod(uction)?\b\S*$/ },
    { names: /nomad/, words: /^(job )?run\b/, line: PRODUCTION },
    { names: /argocd/, words: /^app (sync|rollback)\b/, line: PRODUCTION },
    { names: /ansible-playbook/, line: PRODUCTION, harmless: '-C --check --syntax-check --list*' },
  ]),
];
