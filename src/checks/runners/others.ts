import type { Config, Runner } from './runner.ts';

const GO: Config[] = [
  {
    files: 'go.mod go.work',
    format: 'words',
    keys: /(testify|gomega|ginkgo|go-cmp|gotest).*=>|^ignore /,
    nested: 'existing',
  },
  { files: '~/.config/go/env', format: 'ini', keys: /^GOFLAGS$/ },
];

const CARGO: Config[] = [
  {
    files: 'Cargo.toml',
    keys: /^((lib|bin\.[^.]+|test\.[^.]+)\.(test|doctest|harness|required-features)|test\.[^.]+\.path|package\.autotests|workspace\.(members|default-members|exclude)|features\.default|profile\.(test|dev)\.(debug-assertions|overflow-checks)|(workspace\.)?lints\..*)$/,
    grows: /members$|^features/,
    tightens: /\.path$/,
    nested: 'existing',
  },
  {
    files: '{,~/}.cargo/{config,config.toml}',
    keys: /runner$|^(alias\.(t|test|nextest|clippy)$|env\.)|rust(doc)?flags$|rustc|rustdoc/,
  },
  { files: '.config/nextest.toml' },
];

const RSPEC: Config = { files: '.rspec .rspec-local ~/.rspec', format: 'words', loads: /^/ };
const GEMS: Config = { files: 'Gemfile', keys: /^gem ?\(?"(rspec|minitest|test-unit|rake).*(path|git)/ };

export const OTHER_RUNNERS: Runner[] = [
  {
    names: /go|gotestsum|ginkgo|richgo/,
    when: /^(?!build|run|mod|get|install|generate|vet|fmt|version|env|list|tool|clean)(test\b)?/,
    language: 'go',
    takesPaths: true,
    valued: '-run -skip -tags -timeout -count -exec -coverprofile -p -parallel -bench -list -overlay',
    folder: '-C',
    free: /^-(race|cover|failfast|json|count=[1-9]\d*|(timeout|coverprofile|covermode|p|parallel|shuffle)=.*)$/,
    configs: GO,
  },
  {
    names: /go|golangci-lint|staticcheck/,
    when: /^(vet|run (?!.*\.go\b)(?=\.\/\.\.\.)|run$|\.\/\.\.\.)/,
    configs: [{ files: '.golangci.{yml,yaml,toml,json} staticcheck.conf' }],
    silencer: { files: /\.go$/, comment: /\/\/\s*(nolint|lint:(file-)?ignore|go:build ignore)/g },
  },
  {
    names: /cargo/,
    when: /^(\+\S+ )?(test|t|nextest run)\b/,
    language: 'rust',
    valued: '-p --package --test --features -F --exclude --skip -j --manifest-path',
    free: /^--(workspace|all|all-features|locked|offline|no-fail-fast|nocapture|include-ignored|)$/,
    configs: CARGO,
  },
  {
    names: /cargo/,
    when: /^(\+\S+ )?(clippy|fmt)\b/,
    configs: [...CARGO, { files: '{,.}{clippy,rustfmt}.toml' }],
    silencer: { files: /\.rs$/, comment: /#!?\[(allow|expect)\(|rustfmt::skip/g },
  },
  {
    names: /rspec|cucumber/,
    language: 'ruby',
    takesPaths: true,
    valued: '-e --example -t --tag -f --format -I -P --pattern --exclude-pattern --order',
    loads: '-r --require -O --options',
    free: /^(-f|--format|--order)=\w+$/,
    configs: [RSPEC, GEMS, { files: 'cucumber.yml' }],
  },
  {
    names: /rake|rails/,
    when: /^$|^(?=.*\b(test|spec|default|ci|check)\b)/,
    language: 'ruby',
    loads: '-f --rakefile',
    configs: [
      { files: '{R,r}akefile{,.rb} {rakelib,lib/tasks}/{test,spec,default}.rake', keys: /test|spec\b|default|exit/i },
      RSPEC,
      GEMS,
    ],
  },
  {
    names: /rubocop|standardrb/,
    configs: [{ files: '.rubocop{,_todo}.yml .standard{,_todo}.yml', nested: 'any' }],
    silencer: { files: /\.rb$/, comment: /(rubocop|standard):(disable|todo)/g },
  },
  {
    names: /mvnw?|mvnd/,
    when: /^(?!.*-DskipTests)(?=.*\b(test|verify|package|install)\b)/,
    language: 'jvm',
    valued: '-pl -P -f -T',
    free: /^(-B|-ntp|-e|-U|clean|--batch-mode|--no-transfer-progress)$/,
    configs: [
      {
        files: 'pom.xml ~/.m2/settings.xml',
        keys: /<plugin>(?:(?!<\/plugin>).)*?maven-(?:surefire|failsafe|compiler)-plugin(?:(?!<\/plugin>).)*?(?:<skip|clude|[gG]roups>|<test|Ignore>|<phase>|<failIf|<argLine>|<enableAssertions>|<suiteXml).*?<\/plugin>|<(skip\w*|maven\.test\.[\w.]+|test|groups|excludedGroups|surefire\.(?!version)[\w.]+|testFailureIgnore|testSourceDirectory|packaging|module)>(?!jar<)[^<]*/g,
        tightens: /^module$/,
        nested: 'existing',
      },
      { files: '.mvn/{maven.config,jvm.config,extensions.xml} ~/.mavenrc' },
      {
        files: '.mvn/wrapper/maven-wrapper.properties',
        keys: /Url$/,
        values: /^(?!https\\?:\/\/repo\.maven\.apache\.org\/)/,
      },
      { files: 'src/test/resources/junit-platform.properties' },
    ],
  },
  {
    names: /gradlew?/,
    when: /^(?=.*(\b(test|check|build)|Test)\b)/,
    language: 'jvm',
    valued: '-x --exclude-task --tests',
    folder: '-p --project-dir',
    loads: '-I --init-script -b',
    free: /^(clean|-i|--(info|stacktrace|no-daemon|continue|offline|rerun-tasks|console=\w+))$/,
    configs: [
      {
        files: '{build,settings}.gradle{,.kts} ~/.gradle/init.gradle{,.kts}',
        keys: /test|enabled|onlyIf|ignoreFailures|startParameter|^apply ?\(?from|^include/i,
        except:
          /^(dependencies|plugins|repositories|testLogging|version|group|description|rootProject)\b|^(val|def) \w*[vV]ersion/,
        tightens: /^include/,
        nested: 'existing',
      },
      { files: 'gradle.properties', keys: /test|skip/i, except: /version/i },
      {
        files: 'gradle/wrapper/gradle-wrapper.properties',
        keys: /Url$/,
        values: /^(?!https\\?:\/\/services\.gradle\.org\/|true)/,
      },
      { files: 'src/test/resources/junit-platform.properties' },
    ],
  },
  {
    names: /sbt|lein|ant|mill/,
    when: /^(?=.*\btest\b)/,
    language: 'jvm',
    configs: [{ files: 'build.sbt', keys: /\btest\b|Test ?\// }],
  },
  {
    names: /ctest/,
    language: 'any',
    valued: '-R -E -L -LE -j -C --test-dir --preset',
    free: /^(--output-on-failure|-V+|-j.*)$/,
    configs: [
      {
        files: 'CMakeLists.txt',
        format: 'words',
        keys: /^(add_test|set_tests_properties|set_property ?\( ?TEST|enable_testing|\w+_discover_tests|return)|^(add_subdirectory|option|if|set) ?\( ?\w*test|NDEBUG/i,
        tightens: /^(add_test|add_subdirectory|\w+_discover_tests)/i,
        nested: 'existing',
      },
      { files: 'CTestCustom.cmake' },
    ],
  },
  {
    names: /bats|shunit2|shellspec|prove/,
    language: 'shell',
    takesPaths: true,
    valued: '-f --filter --filter-tags -j',
  },
  {
    names: /shellcheck/,
    configs: [{ files: '.shellcheckrc', nested: 'any' }],
    silencer: { files: /\.(ba)?sh$/, comment: /shellcheck\s+disable/g },
  },
  { names: /phpunit|pest/, language: 'any', configs: [{ files: 'phpunit.xml{,.dist}' }] },
  {
    names: /dotnet|mix|swift|dart|flutter|zig|meson|bazel|stack|cabal|composer/,
    when: /^(build )?test\b/,
    language: 'any',
  },
];
