type Tags = HTMLElementTagNameMap;

/** Builds an element without parsing HTML, so every string in it is text. `part` also names it for styles. */
export function make<Tag extends keyof Tags>(
  tag: Tag,
  part: string,
  properties: Partial<Tags[Tag]> = {},
  ...children: (Node | string)[]
): Tags[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.setAttribute('part', part);
  element.append(...children);
  return element;
}

/** An element without text is hidden. Text that has not changed is left alone, as it may be selected. */
export function say(element: HTMLElement, text = ''): void {
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text;
}

export const megabytes = (bytes: number): string => `${Math.ceil(bytes / 1e6).toLocaleString()} MB`;
