export { type NewNotice, type NoticeRoute, noticeRoutes, Notices } from './notices.ts';
export { NoticesApiModule, NoticesModule, NoticesWorkerModule } from './notices.module.ts';
