/** The defaults follow the user's colour scheme. docs/chat.md lists the properties and parts that pages may set. */
export const STYLE = `
:host { display: flex; flex-direction: column; box-sizing: border-box; height: 32rem; max-width: 100%; overflow: hidden;
  color-scheme: light dark; font: 1rem/1.5 system-ui, sans-serif;
  --accent: var(--tabside-accent, light-dark(#2352d1, #8fb0ff));
  --on-accent: var(--tabside-on-accent, light-dark(#fff, #0d1424));
  --surface: var(--tabside-surface, light-dark(#f1f3f7, #262a33));
  --line: 1px solid var(--tabside-border, light-dark(#cfd4de, #434957));
  --radius: var(--tabside-radius, .75rem);
  color: var(--tabside-text, light-dark(#1a1d24, #e8eaf0));
  background: var(--tabside-background, light-dark(#fff, #16181d));
  border: var(--line); border-radius: var(--radius) }
:host([hidden]), [hidden] { display: none !important }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 1px }
p, pre { margin: 0 }
[part=log] { flex: 1; overflow-y: auto; padding: 1rem; outline-offset: -2px }
[part~=message] { width: fit-content; max-width: 88%; margin-bottom: .75rem; padding: .5rem .8rem;
  border-radius: var(--radius); background: var(--surface); overflow-wrap: anywhere }
[part~=user] { margin-inline-start: auto; color: var(--on-accent); background: var(--accent) }
[part=text], pre { white-space: pre-wrap }
[part=note], [part=status], details { font-size: .85em; opacity: .85 }
summary { cursor: pointer }
section { display: flex; flex-wrap: wrap; gap: .5rem; align-items: center; padding: .75rem 1rem;
  border-top: var(--line); background: var(--surface); overflow-wrap: anywhere }
section p { flex: 1 1 20rem; max-height: 8rem; overflow-y: auto }
[part=error] { color: var(--tabside-error, light-dark(#b3261e, #ffb4ab)) }
[part=status] { padding: 0 1rem .25rem; min-height: 1.5em }
[part=status]::after { content: attr(data-count) / ''; float: inline-end }
progress { width: auto; margin: 0 1rem .5rem; accent-color: var(--accent) }
form { display: flex; gap: .5rem; align-items: end; padding: .75rem; border-top: var(--line) }
textarea, button { box-sizing: border-box; min-height: 2.75rem; padding: .55rem .8rem; font: inherit; color: inherit;
  background: none; border: var(--line); border-radius: var(--radius) }
textarea { flex: 1; min-width: 0; max-height: 9rem; resize: none; field-sizing: content }
button { cursor: pointer }
[part~=primary] { color: var(--on-accent); background: var(--accent); border-color: transparent }
:disabled { opacity: .5; cursor: default }
`;
