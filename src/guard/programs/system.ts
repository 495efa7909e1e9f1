import { REDIS } from './databases.ts';
import { DOCKER } from './infrastructure.ts';
import { type ProgramRules, withRisk } from './rule.ts';

const NETWORK = withRisk('network', [
  {
    names: /ip/,
    valued: '-n -netns -f -family',
    words: /^(?!netns exec)\S+ (set|add|del|delete|flush|change|replace|append)\b/,
  },
  {
    names: /(ip6?|eb|arp)tables(-nft|-legacy)?/,
    valued: '-t -j -A -D -I -P',
    without: '-L --list -S --list-rules -C --check -V -h',
  },
  { names: /ip6?tables-restore|ifup|ifdown|dhclient|wg-quick|openvpn/ },
  { names: /ufw/, words: /^(?!status|show|version|app (list|info))/ },
  { names: /nft/, words: /^(?!list|monitor|describe)./ },
  { names: /firewall-cmd/, with: '--add* --remove* --set* --change* --reload --panic-on' },
  {
    names: /nmcli/,
    valued: '-f -g',
    words:
      /^\S+ (wifi |all )?(up|down|add|mod|modify|edit|del|delete|import|reload|connect|disconnect|set|on|off|hotspot)\b/,
  },
  { names: /ifconfig|iwconfig/, words: /^\S+ \S/ },
  {
    names: /route|tc|brctl|bridge|iw/,
    words: /\b(add|del|delete|change|replace|flush|set|addbr|delbr|addif|delif|connect|disconnect)\b/,
  },
  { names: /netplan/, words: /^(apply|try|set)\b/ },
  { names: /resolvectl/, words: /^((dns|domain) \S+ \S|revert)/ },
  { names: /hostnamectl/, words: /^(set-)?hostname ./ },
  { names: /tailscale|networkctl|rfkill|wg/, words: /^(up|down|set|block|unblock|setconf)\b/ },
  { names: /sysctl/, words: /(^| )net\.\S+=/ },
  { names: /ethtool/, with: '-s -K -G' },
  { names: /networksetup/, with: '-set* -add* -remove* -create*' },
  { names: /pfctl/, with: '-e -d -f -F' },
]);

const PROCESSES = withRisk('kill', [
  { names: /pkill/, harmless: '-0 -P --parent' },
  { names: /killall|killall5|xkill|skill|kill-port|fkill|shutdown|reboot|halt|poweroff/, without: '-l -0 -c -V' },
  { names: /fuser/, with: '-k --kill' },
  { names: /systemctl/, words: /^(stop|restart|try-restart|kill|disable|mask|isolate|reboot|poweroff|halt|suspend)\b/ },
  { names: /service|rc-service/, words: /^\S+ (stop|restart)\b/ },
  { names: /init|telinit/, words: /^[06]$/ },
  { names: /launchctl/, words: /^(stop|kill|unload|bootout|remove)\b/ },
  { names: /brew/, words: /^services (stop|restart|kill)\b/ },
  { names: /pm2|supervisorctl|pg_ctl/, valued: '-D', words: /^(stop|kill|delete|restart|shutdown)\b/ },
  { ...REDIS, words: /^shutdown\b/i },
  { names: /nginx|apachectl/, words: /^(stop|quit)$/ },
  { names: /tmux/, valued: '-L -S', words: /^kill-/ },
  { ...DOCKER, words: /^((container )?(kill|stop|restart)|compose kill)\b/ },
]);

/** Programs that change the network or the system's settings, or end processes. */
export const SYSTEM_PROGRAMS: ProgramRules[] = [
  ...NETWORK,
  ...PROCESSES,
  { names: /crontab/, valued: '-u', harmless: '-l', without: '-r', writes: { path: '/var/spool/cron' } },
  { names: /defaults/, words: /^(write|delete) /, writes: { path: '~/Library/Preferences' } },
];
