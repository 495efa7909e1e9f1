import type { BlockOf, SettingRow } from '../../protocol/scene.ts';
import { Button, Empty, Field, SearchBar, Toggle } from '../controls.tsx';
import { act } from '../post.ts';
import { scene } from '../scene.ts';
import { choiceName, labelOf, t } from '../text.ts';

const FILES = ['settings.json', 'keys.json', 'buttons.json', 'agents.json'];

const nameOf = (key: string) => labelOf(`setting.${key}`) ?? key;
const sectionOf = ({ key }: SettingRow) => key.split('.')[0];

export function Settings({ id, query, rows }: BlockOf<'settings'>) {
  const found = rows.filter(({ key, about }) =>
    `${key} ${nameOf(key)} ${about}`.toLowerCase().includes(query.trim().toLowerCase()),
  );
  return (
    <>
      <SearchBar action="settings.search" value={query} onText={(text) => act(`settings.search:${text}`, id)} />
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
            <p class="choices">
              {FILES.map((file) => (
                <Button key={file} action={`settings.edit:${file}`} kind="link" icon="editor">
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
    <div class="hbox setting" title={about}>
      <div>
        <p>
          {name} <code class="muted">{key}</code>
        </p>
        {scene().language === 'en' && <p class="hint">{about.replaceAll('`', '')}</p>}
      </div>
      {kind === 'toggle' && <Toggle id={id} action={set(!isOn)} name={name} isOn={isOn} class="switch" />}
      {kind === 'text' && (
        <Field id={id} name={name} action={set('')} value={value} onEnter={(text) => act(set(text), block)} />
      )}
      {kind === 'choice' && (
        <div class="choices segments">
          {choices.map((choice) => {
            const segment = { id: `${id}=${choice}`, action: set(choice), name: `${name}: ${choice}` };
            return (
              <Toggle key={choice} {...segment} isOn={choice === value} class="segment hint">
                {choiceName(choice)}
              </Toggle>
            );
          })}
        </div>
      )}
    </div>
  );
}
