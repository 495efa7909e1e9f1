import type { RiskKind } from '../../command/consent.ts';
import type { ProgramRules, Rule } from './rule.ts';

const risky =
  (risk: RiskKind) =>
  (names: RegExp, when: Rule = {}, more: Partial<ProgramRules> = {}): ProgramRules => ({
    names,
    ...more,
    rules: [{ ...when, risk }],
  });
const [network, kill, destructive] = [risky('network'), risky('kill'), risky('destructive')];

const DOCKER = /docker|podman|nerdctl|docker-compose/;
const DOCKER_FLAGS = { valued: '-H --host --context -f --file -p --project-name --profile --env-file' };
const KUBE_FLAGS = { valued: '-n --namespace --context --kubeconfig --kube-context' };

/** Programs that change the network, end processes, or destroy data that isn't a plain file. */
export const SYSTEM_PROGRAMS: ProgramRules[] = [
  network(
    /ip/,
    { words: /^(?!netns exec)\S+ (set|add|del|delete|flush|change|replace|append)\b/ },
    { valued: '-n -netns -f -family' },
  ),
  network(
    /(ip6?|eb|arp)tables(-nft|-legacy)?/,
    { without: '-L --list -S --list-rules -C --check -V -h' },
    { valued: '-t -j -A -D -I -P' },
  ),
  network(/ip6?tables-restore|ifup|ifdown|dhclient|wg-quick|openvpn/),
  network(/ufw/, { words: /^(?!status|show|version|app (list|info))/ }),
  network(/nft/, { words: /^(?!list|monitor|describe)./ }),
  network(/firewall-cmd/, { with: '--add* --remove* --set* --change* --reload --panic-on' }),
  network(
    /nmcli/,
    {
      words:
        /^\S+ (wifi |all )?(up|down|add|mod|modify|edit|del|delete|import|reload|connect|disconnect|set|on|off|hotspot)\b/,
    },
    { valued: '-f -g' },
  ),
  network(/ifconfig|iwconfig/, { words: /^\S+ \S/ }),
  network(/route|tc|brctl|bridge|iw/, {
    words: /\b(add|del|delete|change|replace|flush|set|addbr|delbr|addif|delif|connect|disconnect)\b/,
  }),
  network(/netplan/, { words: /^(apply|try|set)\b/ }),
  network(/resolvectl/, { words: /^((dns|domain) \S+ \S|revert)/ }),
  network(/hostnamectl/, { words: /^(set-)?hostname ./ }),
  network(/tailscale|networkctl|rfkill|wg/, { words: /^(up|down|set|block|unblock|setconf)\b/ }),
  network(/sysctl/, { words: /(^| )net\.\S+=/ }),
  network(/ethtool/, { with: '-s -K -G' }),
  network(/networksetup/, { with: '-set* -add* -remove* -create*' }),
  network(/pfctl/, { with: '-e -d -f -F' }),

  { names: /pkill/, harmless: '-0 -P --parent', rules: [{ risk: 'kill' }] },
  kill(/killall|killall5|xkill|skill|kill-port|fkill|shutdown|reboot|halt|poweroff/, { without: '-l -0 -c -V' }),
  kill(/fuser/, { with: '-k --kill' }),
  kill(/systemctl/, { words: /^(stop|restart|try-restart|kill|disable|mask|isolate|reboot|poweroff|halt|suspend)\b/ }),
  kill(/service|rc-service/, { words: /^\S+ (stop|restart)\b/ }),
  kill(/init|telinit/, { words: /^[06]$/ }),
  kill(/launchctl/, { words: /^(stop|kill|unload|bootout|remove)\b/ }),
  kill(/brew/, { words: /^services (stop|restart|kill)\b/ }),
  kill(/pm2|supervisorctl|pg_ctl/, { words: /^(stop|kill|delete|restart|shutdown)\b/ }, { valued: '-D' }),
  kill(/redis-cli|valkey-cli/, { words: /^shutdown\b/i }, { valued: '-h -p -n -a -u' }),
  kill(/nginx|apachectl/, { words: /^(stop|quit)$/ }),
  kill(/tmux/, { words: /^kill-/ }, { valued: '-L -S' }),
  kill(DOCKER, { words: /^((container )?(kill|stop|restart)|compose kill)\b/ }, DOCKER_FLAGS),

  destructive(
    DOCKER,
    { words: /^((container|image|volume|system|builder|network|compose) )?(rm|rmi|remove|prune)\b/ },
    DOCKER_FLAGS,
  ),
  destructive(DOCKER, { words: /^(compose (\S+ )*)?down\b/, with: '-v --volumes' }, DOCKER_FLAGS),
  destructive(/kubectl|oc|helm/, { words: /^(delete|drain|uninstall)\b/ }, KUBE_FLAGS),
  destructive(/terraform|tofu|pulumi|cdk|vagrant/, { words: /^destroy\b/ }),
  destructive(/terraform|tofu/, { words: /^apply\b/, with: '-destroy -auto-approve' }),
  destructive(
    /aws/,
    { words: /^\S+ (rm|rb|delete-\S+|terminate-\S+)( |$)/ },
    { valued: '--profile --region --endpoint-url' },
  ),
  destructive(/aws|rclone/, { words: /^(s3 )?sync\b/, with: '--delete*' }),
  destructive(/gcloud|az|gsutil|doctl|flyctl|fly|heroku|rclone|minikube|kind/, {
    words: /^([\w-]+ ){0,3}(delete|destroy|rm|purge|\w+:(destroy|reset))( |$)/,
  }),
  destructive(/mkfs(\.\w+)?|mke2fs|mkswap|wipefs|blkdiscard|lvremove|vgremove|dropdb|dropuser|userdel|deluser/),
  destructive(/fdisk|sfdisk|sgdisk|parted/, { words: /^(?!.*\bprint\b)./, without: '-l --list -p -d' }),
  destructive(/diskutil|zfs|zpool|cryptsetup/, { words: /^(erase\w*|zeroDisk|partitionDisk|destroy|luksFormat)\b/ }),
  destructive(/mysqladmin/, { words: /(^| )drop / }),
  destructive(/redis-cli|valkey-cli/, { words: /^(flushall|flushdb|del)\b/i }, { valued: '-h -p -n -a -u' }),
  destructive(/prisma|supabase/, { words: /^(migrate|db) reset\b/ }),
  destructive(/prisma/, { with: '--force-reset --accept-data-loss' }),
  destructive(/rails|rake|php|mix/, {
    words: /(^| )(db:(drop|reset|purge|wipe)|migrate:(fresh|reset)|ecto\.(drop|reset))\b/,
  }),
  {
    names: /crontab/,
    valued: '-u',
    harmless: '-l',
    rules: [
      { with: '-r', risk: 'destructive' },
      { without: '-r', writes: { path: '/var/spool/cron' } },
    ],
  },
  { names: /defaults/, rules: [{ words: /^(write|delete) /, writes: { path: '~/Library/Preferences' } }] },
];
