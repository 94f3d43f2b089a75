/** The inside of `<tabside-chat>`, apart from the page script so that only pages with the element pay for it. */
export { Panel } from '../../js/element/panel.ts';
