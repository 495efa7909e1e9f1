import type { SettingRow } from '../../protocol/scene.ts';
import { Button, Empty, Field } from '../controls.tsx';
import { Icon } from '../icons.tsx';
import { act } from '../post.ts';
import { scene } from '../scene.ts';
import { choiceName, labelOf, t } from '../words.ts';
import type { ViewProps } from './props.ts';

const FILES = ['settings.json', 'keys.json', 'buttons.json', 'agents.json'];

const nameOf = (key: string) => labelOf(`setting.${key}`) ?? key;
const sectionOf = ({ key }: SettingRow) => key.split('.')[0];

export function Settings({ block: { id, query, rows } }: ViewProps<'settings'>) {
  const found = rows.filter(({ key, about }) =>
    `${key} ${nameOf(key)} ${about}`.toLowerCase().includes(query.trim().toLowerCase()),
  );
  return (
    <>
      <div class="toolbar search">
        <Icon name="search" />
        <Field
          id="search"
          name={t('search')}
          action="settings.search"
          value={query}
          placeholder={t('search')}
          class="bare"
          primary
          onText={(text) => act(`settings.search:${text}`, id)}
        />
      </div>
      {found.length === 0 && <Empty icon="search" title={t('settings.none')} />}
      <div class="scroll settings" hidden={found.length === 0}>
        {[...new Set(found.map(sectionOf))].map((section) => (
          <section key={section}>
            <h3>{labelOf(`section.${section}`)}</h3>
            <div class="card">
              {found
                .filter((row) => sectionOf(row) === section)
                .map((row) => (
                  <Setting key={row.key} row={row} block={id} />
                ))}
            </div>
          </section>
        ))}
        {!query && (
          <section>
            <h3>{t('section.files')}</h3>
            <p class="choices files">
              {FILES.map((file) => (
                <Button key={file} action={`settings.edit:${file}`} block={id} kind="link" icon="editor">
                  {file}
                </Button>
              ))}
            </p>
          </section>
        )}
      </div>
    </>
  );
}

function Setting({ row: { key, about, kind, value, choices }, block }: { row: SettingRow; block: number }) {
  const [id, name, isOn] = [`setting:${key}`, nameOf(key), value === 'true'];
  const set = (to: unknown) => `settings.set:${key}=${to}`;
  return (
    <div class="setting" title={about}>
      <div>
        <p>
          {name} <code>{key}</code>
        </p>
        {scene().language === 'en' && <p class="about">{about.replaceAll('`', '')}</p>}
      </div>
      {kind === 'toggle' && (
        <Button
          id={id}
          action={set(!isOn)}
          name={name}
          block={block}
          kind="toggle"
          state={isOn ? 'on' : 'off'}
          class="switch"
        />
      )}
      {kind === 'text' && (
        <Field id={id} name={name} action={set('')} value={value} onEnter={(text) => act(set(text), block)} />
      )}
      {kind === 'choice' && (
        <div class="choices segments">
          {choices.map((choice) => (
            <Button
              key={choice}
              id={`${id}=${choice}`}
              action={set(choice)}
              name={`${name}: ${choice}`}
              block={block}
              kind="toggle"
              state={choice === value ? 'on' : 'off'}
              class="segment"
            >
              {choiceName(choice)}
            </Button>
          ))}
        </div>
      )}
    </div>
  );
}
