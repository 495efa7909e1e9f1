import { irreversible, type ProgramRules } from './rule.ts';
import { TEST_NAME } from './test-databases.ts';

export const DOCKER = {
  names: /docker|podman|nerdctl|docker-compose|podman-compose/,
  valued: '-H --host --context -f --file -p --project-name --profile --env-file',
};
export const KUBERNETES = {
  names: /kubectl|oc|k|microk8s|k3s/,
  valued: '-n --namespace --context --kubeconfig --cluster --user -s --server',
};
export const HELM = {
  names: /helm|helmfile/,
  valued: '-n --namespace --kube-context --kubeconfig -e --environment -f',
};
export const AWS = { names: /aws/, valued: '--profile --region --endpoint-url --output --query' };

const TERRAFORM = /terraform|tofu|terragrunt|cdktf/;
/** Compose is given the tests' project name, or their file and no other. */
const TEST_STACK = /^(compose )?(-f|--file|-p|--project-name)[ =](\S*[._/-])?(tests?|e2e)([._/-]\S*)? down\b/;
const ON_A_DISK = /\/dev\/|\uE000/;

/** A verb that removes something, after at most four nouns, and not after a verb that only reads or runs. */
const REMOVES =
  /^((?!(list|ls|describe|show|get|logs?|help|search|run|exec|ssh|create|add|set|config|cp|copy|cat) )[\w:-]+ ){0,4}([\w:-]+[:-])?(delete|destroy|terminate|purge|rm|rb|remove)(-[\w-]+)?( |$)/;

/** Containers, clusters, clouds, backups and disks. */
export const INFRASTRUCTURE_PROGRAMS: ProgramRules[] = [
  ...irreversible('deletes volumes, and the data in them', [
    { ...DOCKER, words: /^volume (rm|remove|prune)\b/ },
    { ...DOCKER, words: /^(compose (\S+ )*)?(down|rm)\b|^system prune\b/, with: '-v --volumes', unless: TEST_STACK },
    { ...DOCKER, words: /^(system reset|machine (rm|reset))\b/ },
  ]),
  ...irreversible('removes containers or images, with whatever only they hold', [
    { ...DOCKER, words: /^(stack|service|secret) (rm|remove|down)\b/ },
    // Whichever a listing gives, and so other projects' too.
    { ...DOCKER, words: /^((container|image) )?(rm|rmi|remove)\b/, line: /\uE000/ },
    { ...DOCKER, words: /^(container|system) prune\b/ },
    { ...DOCKER, words: /^image prune\b/, with: '-a --all' },
  ]),
  // What is worth keeping is in volumes, and the rest can be built again.
  {
    ...DOCKER,
    valued: '-H --host --context',
    words: new RegExp(`^((container|image|pod) )?(rm|rmi|remove)(?! ${TEST_NAME}$)( |$)`),
    risk: 'destructive',
    cost: 'removes containers or images',
  },
  ...irreversible('deletes resources in a cluster', [
    { ...KUBERNETES, words: /^(kubectl )?(delete|drain)\b/ },
    { ...KUBERNETES, words: /^(apply|replace)\b/, with: '--prune --force' },
    { ...HELM, words: /^(uninstall|un|delete|del|destroy)\b/ },
    { names: /kubeadm|talosctl/, words: /^reset\b/ },
    { names: /flux|istioctl|linkerd|skaffold/, words: /^(uninstall|delete)\b/ },
    { names: /nomad/, words: /^(job )?stop\b/, with: '-purge' },
  ]),
  ...irreversible('destroys infrastructure', [
    { names: TERRAFORM, words: /^(run(-all)? )?(destroy|workspace delete)\b/ },
    { names: TERRAFORM, words: /^(run(-all)? )?apply\b/, with: '-destroy' },
    { names: /pulumi/, valued: '-s --stack -C --cwd', words: /^(destroy|down|stack rm)\b/, without: '--preview-only' },
    {
      names: /cdk|aws-cdk|vagrant|sam|serverless|sls|sst|azd|amplify|copilot|eb/,
      words: /^(\w+ )?(destroy|delete|remove|terminate)\b|^down\b/,
      unless: /^(box|plugin) /,
    },
    {
      names: /virsh|VBoxManage|vboxmanage|multipass|lxc|incus|limactl|colima|qm|pct/,
      words: /^(delete|destroy|undefine|unregistervm|purge|vol-delete)\b/,
    },
  ]),
  ...irreversible('changes live infrastructure, and may replace or delete parts of it', [
    { names: TERRAFORM, words: /^(run(-all)? )?(apply|deploy|state (rm|push)|force-unlock)\b/ },
    { names: /pulumi/, valued: '-s --stack -C --cwd', words: /^(up|update|state delete)\b/, without: '--preview-only' },
    { names: /azd/, words: /^(up|provision)\b/, without: '--preview' },
    { ...AWS, words: /^cloudformation (deploy|update-stack|execute-change-set)\b/, without: '--no-execute-changeset' },
    { names: /az/, words: /^deployment \w+ create\b/ },
  ]),
  ...irreversible('deletes something in the cloud', [
    {
      ...AWS,
      words:
        /^\S+ (rm|rb|(batch-|admin-)?(delete|terminate|purge|deregister)(-\S+)?|schedule-key-deletion|release-address|close-account)( |$)/,
      unless: / help$|--generate-cli-skeleton/,
    },
    { ...AWS, words: /^s3 sync .* s3:\S+$/, with: '--delete' },
    {
      names:
        /gcloud|az|gsutil|bq|doctl|hcloud|linode-cli|vultr-cli|scw|oci|ibmcloud|openstack|eksctl|kops|minikube|kind|k3d|argocd|velero|cf|flyctl|fly|heroku|railway|render|vercel|vc|netlify|ntl|wrangler|firebase|firebase-tools|supabase|doppler|s3cmd|s5cmd|mc|azcopy|b2|dokku|kamal|databricks|stripe|civo|exo|aliyun|koyeb|rancher|rosa|clusterctl|modal|certbot|cloudflared/,
      valued: '--project --account --subscription --profile -a --app -g --resource-group',
      words: REMOVES,
      unless: /^(components|extension|plugins?|alias|auth|context|addons disable|image|cache)\b|(^| )--local( |$)/,
    },
    { ...AWS, words: /^s3 mv s3:/ },
    { ...AWS, words: /^route53 change-resource-record-sets\b/ },
    { names: /s3cmd/, words: /^del\b/ },
    {
      names: /gsutil|gcloud/,
      words: /^(storage )?rsync .* gs:\S+$/,
      with: '-d --delete-unmatched-destination-objects',
      harmless: '-n',
    },
    { names: /s3cmd|azcopy|mc/, words: /^(sync|mirror)\b/, with: '--delete* --remove' },
    { names: /heroku/, words: /^(pg:(reset|backups:restore|copy|push)|config:unset)\b/ },
    { names: /flyctl|fly|netlify|ntl|supabase/, words: /^(secrets |env:)unset\b/ },
    { names: /firebase|firebase-tools/, words: /^(database:set|hosting:disable)\b/ },
    { names: /rclone/, words: /^(delete|deletefile|purge|cleanup)\b|^(sync|move) \S+ [\w-]+:/, harmless: '-n' },
    { names: /op/, words: /^(item|vault|document) (delete|rm|remove)\b/ },
  ]),
  ...irreversible('deletes backups', [
    { names: /restic|borg|kopia/, valued: '-r --repo', words: /^(snapshot )?(forget|prune|delete)\b/, harmless: '-n' },
    { names: /tmutil|timeshift|snapper/, line: /(^| |--)delete/ },
  ]),
  ...irreversible('erases or repartitions a disk', [
    { names: /mkfs(\.\w+)?|mke2fs|mkswap|mkdosfs|mkntfs|newfs(_\w+)?|blkdiscard/, line: ON_A_DISK, harmless: '-n' },
    { names: /wipefs/, with: '-a --all -o --offset', harmless: '-n --no-act' },
    {
      names: /fdisk|sfdisk|cfdisk|gdisk|sgdisk|parted/,
      words: /^(?!.*\bprint\b)./,
      without: '-l --list -p --print --dump',
      unless: /^-d \/dev\/\S+$/,
    },
    { names: /lvremove|vgremove|pvremove|pvcreate|lvreduce/, harmless: '-t --test' },
    { names: /diskutil/, words: /^(apfs )?(erase|zero|random|secureErase|partition|reformat|delete)/i },
    { names: /zfs|zpool/, words: /^(destroy|rollback|labelclear)\b/, harmless: '-n' },
    { names: /cryptsetup|nvme|btrfs/, words: /^(luksFormat|erase|luksErase|format|sanitize|subvolume delete)\b/ },
    { names: /fastboot/, words: /^(erase|format|flash\w*)\b/ },
    { names: /mdadm|hdparm|badblocks/, with: '--zero-superblock --create --security-erase* -w' },
  ]),
  ...irreversible('deletes an account, a key or a schedule of this machine', [
    { names: /userdel|deluser|groupdel/ },
    { names: /crontab/, valued: '-u', harmless: '-l', with: '-r' },
    { names: /gpg|gpg2/, with: '--delete-secret*' },
    { names: /pass|gopass/, words: /^(rm|remove|delete) / },
    { names: /security/, words: /^delete-/ },
  ]),
];
