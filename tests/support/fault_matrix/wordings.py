"""What a site says around its results, in nine languages."""

from typing import NamedTuple

from support.languages import LANGUAGES, Language


class Wording(NamedTuple):
    total: str
    single: str  # The total of one result.
    positions: str
    estimate: str
    nothing: str
    error: str
    wall: str
    timeout: str
    cap: str
    suggestions: str
    sponsored: str
    banner: str
    members: str  # In place of a price.
    log_in: str
    log_out: str
    search: str


_TEXTS = {
    "en": "{total} results|1 result|Showing {first}–{last} of {total}|About {total} results|Our shelves hold nothing "
    "like “{query}”.|We could not process your request.|Create a free account to see more.|Your search is no longer "
    "valid. Please start again.|Only the first {cap} matches are listed. Please be more specific.|You may also like|"
    "Sponsored|Free delivery on all orders until the end of the month|Members only|Log in|Log out|Search",
    "de": "{total} Treffer|Ein Treffer|Einträge {first} bis {last} von {total}|Ungefähr {total} Treffer|Zu „{query}“ "
    "haben wir leider nichts gefunden.|Es ist ein Fehler aufgetreten.|Weitere Einträge sehen Sie nach der "
    "Registrierung.|Ihre Sitzung ist abgelaufen.|Es werden nur die ersten {cap} Einträge angezeigt.|Das könnte Ihnen "
    "gefallen|Anzeige|Bis zum Monatsende liefern wir alles versandkostenfrei|Nur für Mitglieder|Anmelden|Abmelden|"
    "Suche",
    "ru": "Найдено {total} товаров|Найден 1 товар|Показаны {first}–{last} из {total}|Найдено примерно {total} товаров|"
    "По запросу «{query}» ничего не найдено.|Произошла ошибка.|Зарегистрируйтесь, чтобы увидеть больше.|Время поиска "
    "истекло, начните заново.|Показаны только первые {cap} товаров, уточните запрос.|Вам может понравиться|Реклама|"
    "Бесплатная доставка всех заказов до конца месяца|Только для своих|Войти|Выйти|Поиск",
    "ja": "検索結果：{total}件|検索結果：1件|全{total}件中 {first}～{last}件を表示|検索結果：約{total}件|"
    "「{query}」に一致する"
    "商品はありません。|エラーが発生しました。|続きを見るには会員登録が必要です。|時間切れです。"
    "もう一度検索してください。|"
    "該当が多いため、最初の{cap}件のみ表示しています。|おすすめの商品|広告|月末まで全品送料無料でお届けします|会員限定|"
    "ログイン|ログアウト|検索",
    "ar": "عدد النتائج {total}|نتيجة واحدة|عرض {first} إلى {last} من أصل {total}|عدد النتائج حوالي {total}|لم نعثر على "
    "شيء يطابق «{query}».|حدث خطأ غير متوقع.|أنشئ حسابا لرؤية المزيد.|انتهت مهلة البحث، حاول من جديد.|تعرض أول {cap} "
    "نتيجة فقط، يرجى تضييق البحث.|قد يعجبك أيضا|إعلان|توصيل مجاني لكل الطلبات حتى نهاية الشهر|للأعضاء فقط|دخول|خروج|"
    "بحث",
    "fi": "{total} hakutulosta|1 hakutulos|Tulokset {first}–{last} / {total}|Noin {total} hakutulosta|Haulla "
    "”{query}” ei löytynyt mitään.|Tapahtui virhe.|Rekisteröidy nähdäksesi lisää.|Haku on vanhentunut.|Näytetään vain "
    "{cap} ensimmäistä osumaa.|Saatat pitää myös näistä|Mainos|Ilmainen toimitus kaikille tilauksille kuun loppuun "
    "asti|Vain jäsenille|Kirjaudu|Kirjaudu ulos|Haku",
    "th": "พบ {total} รายการ|พบ 1 รายการ|แสดง {first}-{last} จาก {total} รายการ|พบประมาณ {total} รายการ|ไม่พบสินค้าที่ตรงกับ "
    "{query}|เกิดข้อผิดพลาดในระบบ|สมัครสมาชิกเพื่อดูเพิ่มเติม|หมดเวลาการค้นหา กรุณาลองใหม่|แสดงเฉพาะ {cap} รายการแรกเท่านั้น|"
    "สินค้าแนะนำ|โฆษณา|ส่งฟรีทุกคำสั่งซื้อถึงสิ้นเดือน|เฉพาะสมาชิก|เข้าสู่ระบบ|ออกจากระบบ|ค้นหา",
    "he": "נמצאו {total} תוצאות|נמצאה תוצאה אחת|מציג {first}-{last} מתוך {total}|נמצאו כ-{total} תוצאות|לא מצאנו דבר "
    "עבור {query}.|אירעה שגיאה.|הירשמו כדי לראות עוד.|פג תוקף החיפוש, נסו שוב.|מוצגות רק {cap} התוצאות הראשונות.|אולי "
    "תאהבו גם|ממומן|משלוח חינם לכל ההזמנות עד סוף החודש|לחברים בלבד|כניסה|יציאה|חיפוש",
    "zh": "共{total}条结果|共1条结果|第{first}-{last}条，共{total}条|约{total}条结果|"
    "没有找到与“{query}”相关的商品。|系统繁忙。|"
    "注册后可查看更多内容。|查询已超时，请重新查询。|结果过多，仅显示前{cap}条。|猜你喜欢|推广|本月底前所有订单免费配送到家|"
    "会员可见|登录|退出|搜索",
}
WORDINGS = {code: Wording(*texts.split("|")) for code, texts in _TEXTS.items()}
_MORE = [
    ("th", "เงียบ หนาว ไกล ทอง ท่าเรือ สวน โคมไฟ ทุ่ง แม่น้ำ จดหมาย หอคอย ถนน คืน ทะเล", "ถัดไป", "{0}.{1} บาท", ""),
    ("he", "שקט חורף רחוק זהב נמל בוסתן פנס אחו נהר מכתב מגדל דרך לילה גשר", "הבא", "{0}.{1} ₪", " "),
    ("zh", "安静 冬天 遥远 金色 港口 果园 灯笼 草原 河流 书信 高塔 道路 夜晚 大海", "下一页", "{0}.{1}元", ""),
]
SITE_LANGUAGES = {language.code: language for language in LANGUAGES} | {
    code: Language(code, "utf-8", words, "", f",,,,,{following}", price, "", space)
    for code, words, following, price, space in _MORE
}
